seed: 0
data: {path: data/dialogsum, max_validation: 150, max_test: 200}
model: {name: google-t5/t5-small, max_document_tokens: 256, max_summary_tokens: 128, precision: bf16}
control:
  exact_length:
ml: {steps: 200, learning_rate: 5e-4, validate_every: 200}
rl:
  steps: 40
  validate_every: 20
  learning_rate: 1e-4
  signal_learning_rate: 1e-2
  temperature: 0.6
  reward: {rouge_mean: 1.0}
  constraints:
    length_error: 0.8
    bad_ending: 0.1
  multipliers: {initial: 1, rate: 2, margin: 0.3}
decode: {beam_size: 3}
