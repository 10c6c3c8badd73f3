# The tables of docs/programs.md. Copy it to pipelines/programs/params.yaml.
seed: 0
tasks: [echo-second-seq, length, remove-last, shift-left]
repetitions: 5
search: {preset: topk-500K, length: 25, learning_rate: 1e-3, queue_size: 100}
sweep:
  baseline: rand
  variants:
    topk-0ent: {search.preset: topk-0ent-500K}
    pg-topk: {search.preset: pg-topk-500K}
    pg: {search.preset: pg-500K}
    simpl: {search.preset: simpl-500K}
    ga: {search.preset: ga-500K}
    rand: {search.preset: rand-500K}
    ga-all: {tasks: paper, search: {preset: ga-2M, length: 100}}
    rand-all: {tasks: paper, search: {preset: rand-2M, length: 100}}
