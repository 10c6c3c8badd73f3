# The published recipe of Chan, Wang and King (2021) for abstractiveness, on one GPU.
# Tether's docs/paper.md says where it differs. It has not been run at this size.
seed: 9527

# spec: {words: [40, 50]}  # train for one range of lengths, and judge by it

data:
  path: work/fetched       # a file or a folder in data/; work/fetched is the hub's
  hub: hf://abisee/cnn_dailymail:3.0.0
  max_validation: 2000

model:
  name: distilbert/distilgpt2
  max_document_tokens: 512
  max_summary_tokens: 100
  long_documents: head

control:
  echo: false
  density_bin:
    edges: [1.3, 3.3]
    signal: bin_token

ml:
  steps: 39877             # 10 epochs of 72 documents a step
  batch_size: 6
  accumulate: 12
  learning_rate: 5e-5
  signal_learning_rate: 5e-5
  warmup_steps: 0
  validate_every: 3988
  freeze_encoder: false

rl:
  steps: 39877             # 20 epochs of 144
  batch_size: 12
  accumulate: 12
  learning_rate: 1.77e-5
  signal_learning_rate: 1.77e-5
  schedule: constant
  warmup_steps: 0
  validate_every: 1994
  freeze_encoder: true     # the embeddings of tokens and positions
  freeze_blocks: 4
  samples: 1
  other_bins: 0
  temperature: 1.0
  baseline: greedy
  credit: summary
  kl_weight: 0
  reward:
    bertscore_rescaled: 1.0
  constraints:
    density_bin_distance: 0
    trigram_repeat_share: 0
    unsupported_but: 0
  terms:
    bertscore_rescaled: {model: google-bert/bert-base-uncased}
    trigram_repeat_share: {empty: 1}
  multipliers: {rule: adam, initial: 0.01, rate: 1e-5, margin: 0, normalise: false}

decode:
  beam_size: 5

score:
  bertscore_model: google-bert/bert-base-uncased
