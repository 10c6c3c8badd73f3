# Runs every stage in about two minutes, to try a set-up. The model learns next to nothing.
seed: 0

# spec: {words: [40, 50]}  # train for one range of lengths, and judge by it

data:
  path: work/fetched       # a file or a folder in data/; work/fetched is ACLSum
  max_validation: 7
  max_test: 7

model:
  name: google-t5/t5-small
  max_document_tokens: 256

control:
  length_bin:
    bins: 3

ml:
  steps: 8
  batch_size: 4
  warmup_steps: 1

rl:
  steps: 2
  batch_size: 2
  warmup_steps: 0
  reward:
    rouge_mean: 1.0
  constraints:
    length_bin_distance: 0.05

decode:
  beam_size: 2
