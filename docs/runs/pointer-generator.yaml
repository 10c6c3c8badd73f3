seed: 0
data: {path: data/dialogsum, max_validation: 150, max_test: 200}
model:
  name: pointer-generator
  max_document_tokens: 160
  max_summary_tokens: 80
  pointer: {vocabulary: 3000, embedding: 96, width: 128}
control:
  exact_length: {signal: constant}
ml: {steps: 1200, batch_size: 16, learning_rate: 3e-3, signal_learning_rate: 3e-3, validate_every: 400}
rl:
  steps: 180
  validate_every: 60
  signal_learning_rate: 3e-3
  reward: {rouge_mean: 1.0}
  constraints:
    length_error: 1.0
    trigram_repeat_share: 0.05
  multipliers: {initial: 1, rate: 1, margin: 0.5}
decode: {beam_size: 3}
