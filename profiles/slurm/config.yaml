# A Slurm cluster with a shared file system: jetloom run STUDY --profile profiles/slurm
executor: slurm
jobs: 200 # in the queue at once

default-resources:
  # slurm_account: my_project
  # slurm_partition: cpu
  nodes: 1
  disk_mb: 1000
  # Jobs that want {n} GPUs get the entries `with_gpus_NAME` as NAME. With no such entry, everything runs on CPUs.
  with_gpus_gpu: "{n}" # sbatch --gpus
  # with_gpus_gres: "gpu:{n}" # sbatch --gres, instead
  # with_gpus_slurm_partition: gpu
  # For very large files, each skim and cache job can submit Dask workers of its own.
  # dask_cluster: slurm
  # dask_workers: 20
  # dask_queue: cpu

resources:
  runtime: 1440 # the most minutes that a job asks for: the partition's limit
  in_turn: 1 # the jobs of a group run one after another

# Short skims to a submission
group-components:
  skim: 20

# Each attempt asks for more memory and time, and a training goes on from its checkpoint.
retries: 3
rerun-incomplete: true
keep-going: true
latency-wait: 60
scheduler: greedy # the default solves an integer program each time that a job ends

slurm-status-command: squeue # sacct never answers on a cluster without an accounting database
slurm-init-seconds-before-status-checks: 10
slurm-pass-command-as-script: true # keeps quotes in paths
