# snakemake --profile THIS_FOLDER. It needs the extra `cluster`.
executor: cluster-generic
# Your scheduler's command, which gets the job's script as its last argument and prints the job's id.
# This one is for PBS Pro. The run time is in minutes.
cluster-generic-submit-cmd: >-
  qsub -V -l select=1:ncpus={threads}:mem={resources.mem_mb}mb:ngpus={resources.gpu}
  -l walltime={resources.runtime}:00
cluster-generic-cancel-cmd: qdel
# Without a command that prints running, success or failed for an id, a job that the scheduler kills
# is never noticed.
# cluster-generic-status-cmd: my_status.sh
default-resources:
  gpu: 0
jobs: 50
cores: 16 # the most that one job asks for
retries: 2 # each asks for more memory and time
keep-going: true
latency-wait: 60
