seed: 0
data: {path: data/dialogsum, max_validation: 100, max_test: 150}
model:
  name: distilbert/distilgpt2
  max_document_tokens: 200
  max_summary_tokens: 96
  precision: bf16
  lora: {rank: 16, alpha: 32}
control:
  length_bin: {bins: 5}
ml: {steps: 150, validate_every: 150}
rl:
  steps: 40
  validate_every: 20
  temperature: 0.6
  reward: {rouge_mean: 1.0}
  constraints:
    length_bin_distance: 0.04
    trigram_repeat_share: 0.04
  multipliers: {initial: 1, rate: 5, margin: 0.5}
decode: {beam_size: 3}
