# dvc repro pipelines/programs/dvc.yaml, or: snakemake --cores 8 programs_all
# docs/programs.md has every key.
seed: 0
tasks: [echo-second-seq, length, remove-last, shift-left] # or a set: paper, tuning, regression
repetitions: 5

# Priority queue training. The paper runs 20M programs of length 100, at a rate of 1e-4 and with a
# queue of 10. These suit a fortieth of that budget.
search:
  preset: topk-500K
  length: 25
  learning_rate: 1e-3
  queue_size: 100

sweep:
  baseline: rand
  variants:
    pg-topk: {search.preset: pg-topk-500K}
    pg: {search.preset: pg-500K}
    ga: {search.preset: ga-500K}
    rand: {search.preset: rand-500K}
