seed: 0
data: {path: data/dialogsum, max_validation: 150, max_test: 200}
model:
  name: pointer-generator
  max_document_tokens: 160
  max_summary_tokens: 80
  pointer: {vocabulary: 3000, embedding: 96, width: 128}
control:
  keywords:
ml: {steps: 1000, batch_size: 16, learning_rate: 3e-3, signal_learning_rate: 3e-3, validate_every: 500}
rl:
  steps: 120
  batch_size: 16
  learning_rate: 6e-4
  validate_every: 60
  signal_learning_rate: 5e-3
  reward: {rouge_1: 1.0}
  constraints:
    missing_mentions: 0.05
    bad_ending: 0.05
  multipliers: {initial: 1, rate: 2, margin: 0.5}
decode: {beam_size: 3}
