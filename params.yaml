# Every key, with its default, is in docs/settings.md.
seed: 0

data:
  path: work/aclsum        # generated. For your own, name a folder in data/ (docs/data.md)
  max_validation: 210      # 30 of ACLSum's 50 papers, seven requests each
  max_test: 280            # 40 of its 100

model:
  name: google-t5/t5-small

control:
  length_bin:
    bins: 10               # edges are quantiles of the training references' lengths
    signal: countdown      # or bin_token

ml:                        # supervised warm start
  steps: 160
  validate_every: 80

rl:                        # constrained policy gradient
  steps: 72
  validate_every: 24
  kl_weight: 0.001         # the pull towards the warm start
  reward:                  # weighted sum of named terms
    rouge_mean: 1.0
  constraints:             # the mean of each term stays at or under its limit
    length_bin_distance: 0.015   # with 10 bins, at least 85% land in the one requested
    trigram_repeat_share: 0.02
    bad_ending: 0.02

decode:
  beam_size: 5

score:
  bertscore_model: distilbert/distilbert-base-uncased
