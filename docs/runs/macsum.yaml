# Do the controls move as people's summaries do? The edges lie between the medians of MACSum's labels in the training split.
seed: 0
data: {path: data/macsum-doc}
model: {name: google-t5/t5-small, max_document_tokens: 400, max_summary_tokens: 160, precision: bf16}
control:
  length_bin: {edges: [26, 45]}
  density_bin: {edges: [2.5, 5.5]}
ml: {steps: 100, validate_every: 100}
rl:
  steps: 40
  validate_every: 20
  reward: {rouge_mean: 1.0}
  constraints:
    length_bin_distance: 0.02
    density_bin_miss: 0.25
    trigram_repeat_share: 0.01
    bad_ending: 0.02
decode: {beam_size: 5}
sweep: {decoders: [every_bin]}
