# Do constraints pay? Five ways to train for ten bins of length on DialogSum, in equal time.
seed: 0
data: {path: data/dialogsum, max_validation: 200, max_test: 300}
model: {name: google-t5/t5-small, max_document_tokens: 400, max_summary_tokens: 128}
control: {length_bin: {bins: 10}}
ml: {steps: 160, validate_every: 160}
rl:
  steps: 48
  validate_every: 16
  reward: {rouge_mean: 1.0}
  constraints:
    length_bin_distance: 0.005
    trigram_repeat_share: 0.01
    bad_ending: 0.02
    abrupt_ending: 0.15
decode: {beam_size: 5}

sweep:
  seeds: [0, 1, 2]
  decoders: [greedy, every_bin]
  baseline: ml-alone
  variants:
    # As many steps as take the time of the warm start and RL together.
    ml-alone: {system: ml, decoders: [greedy], ml: {steps: 440, validate_every: 110}}
    more-ml: {decoders: [greedy], ml: {steps: 320, validate_every: 320}, rl: {steps: 20, validate_every: 10}}
    warm-start: {system: ml, decoders: [greedy]}
    reward-only:
      seeds: [0]
      decoders: [greedy]
      rl: {steps: 54, validate_every: 18, constraints: {}, other_bins: 0}
    fixed-penalties: # The middle one of the paper's weightings.
      seeds: [0]
      decoders: [greedy]
      rl:
        steps: 54
        validate_every: 18
        constraints: {}
        reward: {rouge_mean: 1.0, length_bin_distance: -0.6, trigram_repeat_share: -0.8}
    paper:
      seeds: [0]
      decoders: [greedy]
      control: {length_bin: {signal: bin_token}, echo: false}
      rl:
        steps: 60
        validate_every: 20
        batch_size: 16
        samples: 1
        baseline: greedy
        temperature: 1.0
        credit: summary
        other_bins: 0
        kl_weight: 0
        constraints: {length_bin_distance: 0, trigram_repeat_share: 0}
        # At the paper's own rate of 1e-5 they would not move. At this one they reach its 0.33 halfway.
        multipliers: {rule: adam, initial: 0.01, rate: 0.011, margin: 0, normalise: false}
