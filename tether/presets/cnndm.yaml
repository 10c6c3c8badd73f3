# All of CNN/DailyMail, sized for one GPU with 24 GB. These settings are a start, and not tuned.
seed: 0

# spec: {words: [40, 50]}  # train for one range of lengths, and judge by it

data:
  path: work/fetched       # a file or a folder in data/; work/fetched is the hub's
  hub: hf://abisee/cnn_dailymail:3.0.0
  max_validation: 1000

model:
  name: google-t5/t5-base
  max_document_tokens: 512
  long_documents: head     # as in the papers

control:
  length_bin:
    bins: 10

ml:
  steps: 18000             # one pass over the corpus
  batch_size: 16
  learning_rate: 3e-4
  signal_learning_rate: 3e-3
  boost_learning_rate: 0.005
  warmup_steps: 500
  validate_every: 2000
  freeze_encoder: false

rl:
  steps: 2000
  batch_size: 16
  learning_rate: 3e-5
  signal_learning_rate: 3e-4
  boost_learning_rate: 0.05
  warmup_steps: 50
  validate_every: 200
  reward:
    rouge_mean: 1.0
  constraints:
    length_bin_distance: 0.01
    trigram_repeat_share: 0.01
    bad_ending: 0.02
  multipliers:
    rate: 0.5

decode:
  beam_size: 5

score:
  bertscore_model: FacebookAI/roberta-large
