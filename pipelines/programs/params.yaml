seed: 0
tasks: [echo-second-seq, length]
repetitions: 2
search: {preset: topk-1K, length: 25}
sweep:
  baseline: rand
  variants:
    ga: {search.preset: ga-50K}
    rand: {search.preset: rand-50K}
