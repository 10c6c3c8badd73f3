# dvc repro pipelines/routing/dvc.yaml, or: snakemake --cores 8 routing_all
# Sized for 2 cores. docs/routing.md has every key; one that is left out has the paper's value.
seed: 0

fragment: {size: 40, new: 24, neighbours: 12}
solver: {width: 64, layers: 3, heads: 4, sees_distances: true}
policy: {action: cell, node_width: 16, channels: 8}
decode: {starts: 16}

pretrain:
  steps: 4500
  cities: 40
  batch_size: 16
  starts: 20
  learning_rate: 2e-3
  warmup_steps: 20
  validate_every: 500

joint:
  steps: 100
  cities: 250
  episodes: 32
  decode: {starts: 4, symmetries: 2}
  passes: 12
  learning_rate: 1e-3
  schedule: linear
  gae_lambda: 0.5
  entropy_target: 1.5
  finetune: {updates: 10, batch_size: 16, learning_rate: 3e-4}
  validate_every: 20
  validation_instances: 128

evaluate:
  sets:
    - {cities: 1000, instances: 96}
    - {cities: 10000, instances: 4}
