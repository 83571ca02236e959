# Jobs run in the Python that runs Snakemake, which is named by its full path. This holds the other programs they use.
channels:
  - conda-forge
dependencies:
  - coreutils
