seed: 0
data: {path: data/cnndm, max_validation: 150, max_test: 200}
model: {name: google-t5/t5-small, max_document_tokens: 400, max_summary_tokens: 128, precision: bf16}
control:
  density_bin: {bins: 3}
ml: {steps: 130, learning_rate: 5e-4, validate_every: 130}
rl:
  steps: 70
  validate_every: 35
  learning_rate: 1.5e-4
  signal_learning_rate: 2e-2
  temperature: 0.6
  reward: {rouge_1: 1.0}
  constraints:
    density_bin_miss: 0.25
    trigram_repeat_share: 0.04
  multipliers: {initial: 1, rate: 2}
decode: {beam_size: 3}
