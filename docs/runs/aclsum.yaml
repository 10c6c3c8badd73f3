# Do constraints pay? The default run against ML alone and the paper's recipe, in equal time.
seed: 0
data: {path: work/fetched, max_validation: 210, max_test: 280}
model: {name: google-t5/t5-small}
control: {length_bin: {bins: 10}}
ml: {steps: 160, validate_every: 160}
rl:
  steps: 80
  validate_every: 20
  reward: {rouge_mean: 1.0}
  constraints:
    length_bin_distance: 0.005
    trigram_repeat_share: 0.01
    bad_ending: 0.02
    abrupt_ending: 0.15
decode: {beam_size: 5}

sweep:
  seeds: [0]
  decoders: [greedy, every_bin]
  baseline: ml-alone
  variants:
    # As many steps as take the time of the warm start and RL together.
    ml-alone: {system: ml, decoders: [greedy], ml: {steps: 960, validate_every: 160}}
    paper:
      decoders: [greedy]
      control: {length_bin: {signal: bin_token}, echo: false}
      rl:
        steps: 100
        validate_every: 25
        batch_size: 16
        samples: 1
        baseline: greedy
        temperature: 1.0
        credit: summary
        other_bins: 0
        kl_weight: 0
        constraints: {length_bin_distance: 0, trigram_repeat_share: 0}
        # At the paper's own rate of 1e-5 they would not move. At this one they reach its 0.33 halfway.
        multipliers: {rule: adam, initial: 0.01, rate: 0.0066, margin: 0, normalise: false}
