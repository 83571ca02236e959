# An HTCondor pool with a shared file system: jetloom run STUDY --profile profiles/htcondor
executor: htcondor
jobs: 200 # in the queue at once

default-resources:
  getenv: true
  # classad_AccountingGroup: group_physics.me
  disk_mb: 1000
  # Jobs that want {n} GPUs get the entries `with_gpus_NAME` as NAME. With no such entry, everything runs on CPUs.
  with_gpus_request_gpus: "{n}"
  # with_gpus_gpus_minimum_capability: 7
  # Each job's own memory and time take the place of these values.
  htcondor_request_mem_mb: 2000
  allowed_execute_duration: 3600
  # classad_MaxRuntime: 3600 # on pools that read +MaxRuntime
  # For very large files, each skim and cache job can submit Dask workers of its own.
  # dask_cluster: htcondor
  # dask_workers: 20

resources:
  runtime: 1440 # the most minutes that a job asks for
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

htcondor-held-timeout: 0 # HTCondor holds a job that outgrows its request; this submits the next attempt
