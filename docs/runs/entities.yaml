seed: 0
data: {path: data/cnndm, max_validation: 150, max_test: 200}
model: {name: google-t5/t5-small, max_document_tokens: 400, max_summary_tokens: 128, precision: bf16}
control:
  entities:
ml: {steps: 150, learning_rate: 5e-4, validate_every: 150}
rl:
  steps: 40
  validate_every: 40
  learning_rate: 1.5e-4
  temperature: 0.6
  reward: {rouge_mean: 1.0, qa_f1: 0.4}
  constraints:
    appear: {min: 0.93}
    trigram_repeat_share: 0.05
  multipliers: {initial: 1, rate: 2, margin: 0.5}
decode: {beam_size: 3}
