# snakemake --profile THIS_FOLDER. It needs the extra `cluster`.
executor: slurm
jobs: 50
cores: 16 # the most that one job asks for
retries: 2 # each asks for more memory and time
keep-going: true
latency-wait: 60
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
