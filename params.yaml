# Every key, with its default, is in Tether's docs/settings.md.
seed: 0

# spec: {words: [40, 50]}  # train for one range of lengths, and judge by it

data:
  path: work/fetched       # a file or a folder in data/; work/fetched is ACLSum
  max_validation: 210      # at most this many held-out records are used
  max_test: 280

model:
  name: google-t5/t5-small

control:
  length_bin:
    bins: 10               # edges are quantiles of the training references' lengths
    signal: countdown      # or bin_token

ml:                        # supervised warm start
  steps: 160
  validate_every: 160

rl:                        # constrained policy gradient
  steps: 80
  validate_every: 20
  reward:                  # weighted sum of named terms
    rouge_mean: 1.0
  constraints:             # the mean of each term stays at or under its limit
    length_bin_distance: 0.005   # with 10 bins, at least 95% land in the one requested
    trigram_repeat_share: 0.01
    bad_ending: 0.02
    abrupt_ending: 0.15          # judged by a model of English

decode:
  beam_size: 5

score:
  bertscore_model: distilbert/distilbert-base-uncased
