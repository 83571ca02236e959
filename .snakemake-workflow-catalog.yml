usage:
  mandatory-flags:
    desc: Install the jetloom package beside Snakemake first. No flag is needed; config/config.yaml names the study.
    flags: ""
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
