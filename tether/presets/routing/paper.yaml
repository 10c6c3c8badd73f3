# The paper's sizes, which are the defaults of all keys left out here. It needs days on a GPU.
#   snakemake --profile workflow/profiles/slurm routing_all
seed: 0

# 300 epochs of 100,000 instances.
pretrain: {steps: 58600, validate_every: 200}

# Each rollout has about 64 x 64 steps, and gets two passes in minibatches of 64.
joint: {steps: 2000, validate_every: 100}

evaluate:
  sets:
    - {cities: 1000, instances: 128}
    - {cities: 10000, instances: 16}
