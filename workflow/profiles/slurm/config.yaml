# snakemake --profile workflow/profiles/slurm eval_all
# A further task has a target of its own, such as programs_all.
# On a cluster without GPUs, add: --config gpus=0
executor: slurm
jobs: 32
# The threads of each job that runs a model or reads the whole corpus.
cores: 8
set-threads: {shard: 8, programs_shard: 4, routing_shard: 8}

# A job that is pre-empted, cancelled or out of time goes on from its last checkpoint.
retries: 5
slurm-requeue: true

latency-wait: 60
slurm-status-command: squeue # It needs no accounting database.
slurm-init-seconds-before-status-checks: 10

default-resources:
  mem_mb: 8000
  runtime: 60 # minutes
  # slurm_account: my-account
  # slurm_partition: my-partition

# `gpu` is for each process, of which training has compute.devices on each of compute.nodes.
set-resources:
  base: {mem_mb: 32000}
  bins: {runtime: 240} # Give it a GPU for the control `entities`.
  corruption: {mem_mb: 16000} # Give it a GPU for the term corruption_classifier.
  train_ml: {gpu: 1, mem_mb: 64000, runtime: 720}
  train_rl: {gpu: 1, mem_mb: 64000, runtime: 720}
  decode_greedy_base: &decoding {gpu: 1, mem_mb: 32000, runtime: 240}
  decode_greedy_ml: *decoding
  decode_greedy_rl: *decoding
  decode_beam_base: *decoding
  decode_beam_ml: *decoding
  decode_beam_rl: *decoding
  score: *decoding
  shard: *decoding
  programs_search: &searching {runtime: 240}
  programs_shard: *searching
  routing_pretrain: &routing {gpu: 1, mem_mb: 32000, runtime: 1440}
  routing_joint: *routing
  routing_evaluate: *routing
  routing_shard: *routing
