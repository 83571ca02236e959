# One machine: snakemake --profile profiles/local
cores: all
rerun-incomplete: true
keep-going: true
