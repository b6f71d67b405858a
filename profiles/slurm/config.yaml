# See docs/guide/large-collections.md. profiles/default applies as well.
executor: slurm
jobs: 100
# Downloads and model weights are fetched on the machine that starts the run.
local-cores: 4
# Each retry doubles a job's memory and time.
retries: 2
# A network file system can take this many seconds to show a file that another node wrote.
latency-wait: 60
# Most steps take seconds, which is less than a cluster takes to start them.
groups:
  prepare: shard
  extract_features: shard
  import_features: import
  screen_web: screening
  train_free_models: concept
  train_models: concept
  compute_predictors: concept
  collect_predictors: gain
  fit_gain: gain
  recommend: gain
group-components:
  import: 4
  screening: 20
# The most processors that one group asks for. Beyond that, its steps take turns.
cores: 4

# default-resources:
#   slurm_account: your_account
#   slurm_partition: your_partition
# set-resources:
#   embed_photos:
#     gpu: 1
#     slurm_partition: your_gpu_partition
#   embed_tiles:
#     gpu: 1
#     slurm_partition: your_gpu_partition
