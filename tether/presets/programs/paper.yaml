# The paper's grid: 26 tasks, 25 repetitions, 20M programs each. It takes some 4,000 core-hours.
#   snakemake --profile workflow/profiles/slurm programs_all
seed: 0
tasks: paper
repetitions: 25
search: {preset: topk-20M}
sweep:
  baseline: rand
  variants:
    topk-0ent: {search.preset: topk-0ent-20M}
    pg-topk: {search.preset: pg-topk-20M}
    pg: {search.preset: pg-20M}
    ga: {search.preset: ga-20M}
    rand: {search.preset: rand-20M}
compute:
  shards: 650 # A job for each repetition of a task, in which the methods run side by side.
