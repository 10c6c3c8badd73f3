# The paper's tuning of priority queue training: 60 points of 50 searches each. Name pg, pg-topk
# or ga for their grids. A value that `search` states is not tuned.
#   snakemake --profile workflow/profiles/slurm programs_all
seed: 0
tasks: tuning
repetitions: 25
search: {preset: topk-5M, length: 50}
tuning: {success_weight: 1.0}
compute: {shards: 250}
