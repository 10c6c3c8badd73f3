# The one statement of the pipeline: the Snakefile and the stages read it too.
# Each stage lists its inputs, then the code that it imports, and owns a folder in work/done.
# In `meta`: a job that `resumes` keeps its work in work/resume; one that `trains` names its section
# of params.yaml, and runs on compute.devices; Snakemake cuts one with `shards` into compute.shards.
vars:
  - sweep: {variants: {default: {}}} # DVC adds those of params.yaml.
stages:
  check:
    cmd: python -m stages.check
    meta: {gate: true} # runs first, but is no reason to run anything again
    params:
      - params.yaml:
    deps:
      - stages/check.py
      - stages/paths.py
      - tether/plugins.py
      - tether/rl/settings.py
      - tether/summarization/control_settings.py
      - tether/summarization/data/cells.py
      - tether/summarization/data/columns.py
      - tether/summarization/data/sources.py
      - tether/summarization/data/splits.py
      - tether/summarization/endings.py
      - tether/summarization/mentions.py
      - tether/summarization/metrics/baselines.py
      - tether/summarization/ranges.py
      - tether/summarization/sentences.py
      - tether/summarization/settings.py
      - tether/summarization/words.py
      - tether/sweeps.py
      - tether/tables
    outs:
      - work/checked
      - work/sections: {cache: false} # see stages/sections.py
      - work/done/check

  fetch:
    cmd: python -m stages.fetch
    params: [data]
    deps:
      - work/checked
      - stages/fetch.py
      - stages/paths.py
      - tether/chunks.py
      - tether/jsonl.py
      - tether/lazy.py
      - tether/plugins.py
      - tether/rl/settings.py
      - tether/summarization/aclsum.py
      - tether/summarization/control_settings.py
      - tether/summarization/corpus.py
      - tether/summarization/mentions.py
      - tether/summarization/ranges.py
      - tether/summarization/requests.py
      - tether/summarization/settings.py
      - tether/summarization/words.py
      - tether/sweeps.py
      - tether/tables/arrow.py
      - tether/tables/table.py
    outs:
      - work/fetched
      - work/done/fetch

  ingest:
    cmd: python -m stages.ingest
    meta: {all_cores: true}
    params: [data]
    deps:
      - work/checked
      - work/sections/column
      - ${data.path}
      - stages/ingest.py
      - stages/paths.py
      - tether/chunks.py
      - tether/jsonl.py
      - tether/lazy.py
      - tether/plugins.py
      - tether/processes.py
      - tether/rl/settings.py
      - tether/summarization/control_settings.py
      - tether/summarization/corpus.py
      - tether/summarization/data/cells.py
      - tether/summarization/data/columns.py
      - tether/summarization/data/entries.py
      - tether/summarization/data/reading.py
      - tether/summarization/data/sources.py
      - tether/summarization/data/splits.py
      - tether/summarization/data/survey.py
      - tether/summarization/endings.py
      - tether/summarization/mentions.py
      - tether/summarization/ranges.py
      - tether/summarization/requests.py
      - tether/summarization/sentences.py
      - tether/summarization/settings.py
      - tether/summarization/words.py
      - tether/sweeps.py
      - tether/tables
    outs:
      - work/corpus
      - work/done/ingest

  base:
    cmd: python -m stages.base
    meta: {all_cores: true}
    params: [model]
    deps:
      - work/sections/model
      - work/corpus/train.jsonl
      - stages/base.py
      - stages/paths.py
      - tether/chunks.py
      - tether/jsonl.py
      - tether/kernels/attention.py
      - tether/kernels/dropout.py
      - tether/kernels/int8.py
      - tether/kernels/layers.py
      - tether/kernels/precision.py
      - tether/kernels/products.py
      - tether/kernels/recompute.py
      - tether/lazy.py
      - tether/plugins.py
      - tether/processes.py
      - tether/rl/settings.py
      - tether/summarization/bins.py
      - tether/summarization/codec.py
      - tether/summarization/control_settings.py
      - tether/summarization/controls.py
      - tether/summarization/copying.py
      - tether/summarization/corpus.py
      - tether/summarization/endings.py
      - tether/summarization/examples.py
      - tether/summarization/losses.py
      - tether/summarization/mentions.py
      - tether/summarization/model/attention.py
      - tether/summarization/model/cache.py
      - tether/summarization/model/encoder.py
      - tether/summarization/model/families.py
      - tether/summarization/model/layouts.py
      - tether/summarization/model/manifest.py
      - tether/summarization/model/packed.py
      - tether/summarization/model/plain.py
      - tether/summarization/model/pointer.py
      - tether/summarization/model/policy.py
      - tether/summarization/model/predictions.py
      - tether/summarization/model/storage.py
      - tether/summarization/model/transformer.py
      - tether/summarization/model/vocabulary.py
      - tether/summarization/numerals.py
      - tether/summarization/ranges.py
      - tether/summarization/requests.py
      - tether/summarization/selection.py
      - tether/summarization/sentences.py
      - tether/summarization/settings.py
      - tether/summarization/signals
      - tether/summarization/slots.py
      - tether/summarization/tokens.py
      - tether/summarization/windows.py
      - tether/summarization/words.py
      - tether/summarization/wordwise.py
      - tether/sweeps.py
    outs:
      - work/models/base
      - work/done/base

  tokenize:
    cmd: python -m stages.tokenize
    meta: {all_cores: true}
    params: [model]
    deps:
      - work/corpus
      - work/models/base
      - stages/paths.py
      - stages/tokenize.py
      - tether/chunks.py
      - tether/jsonl.py
      - tether/lazy.py
      - tether/plugins.py
      - tether/processes.py
      - tether/rl/settings.py
      - tether/summarization/bins.py
      - tether/summarization/codec.py
      - tether/summarization/control_settings.py
      - tether/summarization/controls.py
      - tether/summarization/copying.py
      - tether/summarization/corpus.py
      - tether/summarization/endings.py
      - tether/summarization/losses.py
      - tether/summarization/mentions.py
      - tether/summarization/model/manifest.py
      - tether/summarization/numerals.py
      - tether/summarization/ranges.py
      - tether/summarization/requests.py
      - tether/summarization/selection.py
      - tether/summarization/sentences.py
      - tether/summarization/settings.py
      - tether/summarization/slots.py
      - tether/summarization/tokens.py
      - tether/summarization/windows.py
      - tether/summarization/words.py
      - tether/summarization/wordwise.py
      - tether/sweeps.py
    outs:
      - work/tokens
      - work/done/tokenize

  corruption:
    cmd: python -m stages.corruption
    meta: {all_cores: true, resumes: true}
    deps:
      - work/sections/corruption
      - work/corpus/train.jsonl
      - work/corpus/validation.jsonl
      - stages/corruption.py
      - stages/paths.py
      - stages/resume.py
      - tether/chunks.py
      - tether/files.py
      - tether/jsonl.py
      - tether/kernels/dropout.py
      - tether/kernels/int8.py
      - tether/kernels/layers.py
      - tether/kernels/precision.py
      - tether/kernels/products.py
      - tether/lazy.py
      - tether/memory.py
      - tether/plugins.py
      - tether/rl/adam.py
      - tether/rl/batches.py
      - tether/rl/checkpoints.py
      - tether/rl/collapse.py
      - tether/rl/interrupts.py
      - tether/rl/limits.py
      - tether/rl/logs.py
      - tether/rl/loop.py
      - tether/rl/progress.py
      - tether/rl/settings.py
      - tether/rl/task.py
      - tether/rl/team.py
      - tether/rl/updates.py
      - tether/rl/validation.py
      - tether/runtime.py
      - tether/summarization/control_settings.py
      - tether/summarization/corpus.py
      - tether/summarization/experts/batching.py
      - tether/summarization/experts/loading.py
      - tether/summarization/mentions.py
      - tether/summarization/ranges.py
      - tether/summarization/requests.py
      - tether/summarization/settings.py
      - tether/summarization/training/corruption.py
      - tether/summarization/words.py
      - tether/sweeps.py
    outs:
      - work/corruption
      - work/done/corruption

  bins:
    cmd: python -m stages.bins
    meta: {all_cores: true}
    deps:
      - work/sections/control
      - work/corpus
      - work/corruption
      - stages/bins.py
      - stages/paths.py
      - tether/chunks.py
      - tether/jsonl.py
      - tether/kernels/dropout.py
      - tether/kernels/int8.py
      - tether/kernels/layers.py
      - tether/kernels/precision.py
      - tether/kernels/products.py
      - tether/lazy.py
      - tether/plugins.py
      - tether/processes.py
      - tether/rl/limits.py
      - tether/rl/settings.py
      - tether/runtime.py
      - tether/summarization/bins.py
      - tether/summarization/control_settings.py
      - tether/summarization/controls.py
      - tether/summarization/copying.py
      - tether/summarization/corpus.py
      - tether/summarization/data/cells.py
      - tether/summarization/data/columns.py
      - tether/summarization/data/entries.py
      - tether/summarization/data/sources.py
      - tether/summarization/data/splits.py
      - tether/summarization/endings.py
      - tether/summarization/experts
      - tether/summarization/labels.py
      - tether/summarization/mentions.py
      - tether/summarization/metrics/baselines.py
      - tether/summarization/metrics/bertscore.py
      - tether/summarization/metrics/rouge.py
      - tether/summarization/numerals.py
      - tether/summarization/ranges.py
      - tether/summarization/requests.py
      - tether/summarization/sentences.py
      - tether/summarization/settings.py
      - tether/summarization/terms
      - tether/summarization/words.py
      - tether/sweeps.py
      - tether/tables
    outs:
      - work/controls.json
      - work/labels
      - work/done/bins

  train_ml:
    cmd: python -m stages.train_ml
    meta: {all_cores: true, resumes: true, trains: ml}
    params: [seed, model, ml]
    deps:
      - work/sections/processes
      - work/sections/control
      - work/models/base
      - work/controls.json
      - work/corpus/train.jsonl
      - work/corpus/validation.jsonl
      - work/labels/train.jsonl
      - work/labels/validation.jsonl
      - work/tokens/train
      - work/tokens/validation
      - stages/loading.py
      - stages/paths.py
      - stages/resume.py
      - stages/train_ml.py
      - stages/training.py
      - tether/chunks.py
      - tether/files.py
      - tether/jsonl.py
      - tether/kernels
      - tether/lazy.py
      - tether/memory.py
      - tether/plugins.py
      - tether/processes.py
      - tether/rl/adam.py
      - tether/rl/batches.py
      - tether/rl/checkpoints.py
      - tether/rl/collapse.py
      - tether/rl/interrupts.py
      - tether/rl/limits.py
      - tether/rl/logs.py
      - tether/rl/loop.py
      - tether/rl/progress.py
      - tether/rl/settings.py
      - tether/rl/task.py
      - tether/rl/team.py
      - tether/rl/updates.py
      - tether/rl/validation.py
      - tether/runtime.py
      - tether/summarization/bins.py
      - tether/summarization/codec.py
      - tether/summarization/control_settings.py
      - tether/summarization/controls.py
      - tether/summarization/copying.py
      - tether/summarization/corpus.py
      - tether/summarization/data/cells.py
      - tether/summarization/data/columns.py
      - tether/summarization/data/entries.py
      - tether/summarization/data/sources.py
      - tether/summarization/data/splits.py
      - tether/summarization/endings.py
      - tether/summarization/examples.py
      - tether/summarization/experts
      - tether/summarization/generation/beam.py
      - tether/summarization/generation/decoder.py
      - tether/summarization/generation/rules.py
      - tether/summarization/generation/sampling.py
      - tether/summarization/generation/writing.py
      - tether/summarization/losses.py
      - tether/summarization/mentions.py
      - tether/summarization/metrics/baselines.py
      - tether/summarization/metrics/bertscore.py
      - tether/summarization/metrics/rouge.py
      - tether/summarization/model
      - tether/summarization/numerals.py
      - tether/summarization/ranges.py
      - tether/summarization/requests.py
      - tether/summarization/selection.py
      - tether/summarization/sentences.py
      - tether/summarization/settings.py
      - tether/summarization/signals
      - tether/summarization/slots.py
      - tether/summarization/terms
      - tether/summarization/tokens.py
      - tether/summarization/training/judge.py
      - tether/summarization/training/recipe.py
      - tether/summarization/training/supervised.py
      - tether/summarization/training/task.py
      - tether/summarization/windows.py
      - tether/summarization/words.py
      - tether/summarization/wordwise.py
      - tether/sweeps.py
      - tether/tables
    outs:
      - work/models/ml
      - work/history/ml.json
      - work/done/train_ml

  train_rl:
    cmd: python -m stages.train_rl
    meta: {all_cores: true, resumes: true, trains: rl}
    params: [seed, model, rl]
    deps:
      - work/sections/processes
      - work/sections/spec
      - work/sections/objective
      - work/sections/control
      - work/corruption
      - work/models/ml
      - work/controls.json
      - work/corpus/train.jsonl
      - work/corpus/validation.jsonl
      - work/labels/train.jsonl
      - work/labels/validation.jsonl
      - work/tokens/train
      - work/tokens/validation
      - stages/loading.py
      - stages/paths.py
      - stages/resume.py
      - stages/train_rl.py
      - stages/training.py
      - tether/chunks.py
      - tether/files.py
      - tether/jsonl.py
      - tether/kernels
      - tether/lazy.py
      - tether/memory.py
      - tether/plugins.py
      - tether/processes.py
      - tether/rl/adam.py
      - tether/rl/batches.py
      - tether/rl/checkpoints.py
      - tether/rl/collapse.py
      - tether/rl/interrupts.py
      - tether/rl/limits.py
      - tether/rl/logs.py
      - tether/rl/loop.py
      - tether/rl/multipliers.py
      - tether/rl/objectives.py
      - tether/rl/progress.py
      - tether/rl/queue.py
      - tether/rl/settings.py
      - tether/rl/task.py
      - tether/rl/team.py
      - tether/rl/updates.py
      - tether/rl/validation.py
      - tether/runtime.py
      - tether/summarization/bins.py
      - tether/summarization/codec.py
      - tether/summarization/control_settings.py
      - tether/summarization/controls.py
      - tether/summarization/copying.py
      - tether/summarization/corpus.py
      - tether/summarization/data/cells.py
      - tether/summarization/data/columns.py
      - tether/summarization/data/entries.py
      - tether/summarization/data/sources.py
      - tether/summarization/data/splits.py
      - tether/summarization/endings.py
      - tether/summarization/examples.py
      - tether/summarization/experts
      - tether/summarization/generation/beam.py
      - tether/summarization/generation/decoder.py
      - tether/summarization/generation/rules.py
      - tether/summarization/generation/sampling.py
      - tether/summarization/generation/writing.py
      - tether/summarization/losses.py
      - tether/summarization/mentions.py
      - tether/summarization/metrics/baselines.py
      - tether/summarization/metrics/bertscore.py
      - tether/summarization/metrics/rouge.py
      - tether/summarization/model
      - tether/summarization/numerals.py
      - tether/summarization/ranges.py
      - tether/summarization/requests.py
      - tether/summarization/selection.py
      - tether/summarization/sentences.py
      - tether/summarization/settings.py
      - tether/summarization/signals
      - tether/summarization/slots.py
      - tether/summarization/terms
      - tether/summarization/tokens.py
      - tether/summarization/training/constrained.py
      - tether/summarization/training/credit.py
      - tether/summarization/training/estimators.py
      - tether/summarization/training/favourites.py
      - tether/summarization/training/judge.py
      - tether/summarization/training/recipe.py
      - tether/summarization/training/task.py
      - tether/summarization/windows.py
      - tether/summarization/words.py
      - tether/summarization/wordwise.py
      - tether/sweeps.py
      - tether/tables
    outs:
      - work/models/rl
      - work/history/rl.json
      - work/done/train_rl

  decode_greedy:
    foreach: [base, ml, rl]
    do:
      cmd: python -m stages.decode ${item} greedy
      meta: {all_cores: true, resumes: true, shards: true}
      params: [model]
      deps: &decode_deps
        - work/sections/spec
        - work/models/${item}
        - work/controls.json
        - work/corpus/test.jsonl
        - work/labels/test.jsonl
        - work/tokens/test
        - stages/decode.py
        - stages/loading.py
        - stages/paths.py
        - stages/resume.py
        - tether/chunks.py
        - tether/files.py
        - tether/jsonl.py
        - tether/kernels
        - tether/lazy.py
        - tether/memory.py
        - tether/plugins.py
        - tether/processes.py
        - tether/rl/settings.py
        - tether/runtime.py
        - tether/summarization/answers.py
        - tether/summarization/bins.py
        - tether/summarization/codec.py
        - tether/summarization/control_settings.py
        - tether/summarization/controls.py
        - tether/summarization/copying.py
        - tether/summarization/corpus.py
        - tether/summarization/endings.py
        - tether/summarization/every_bin.py
        - tether/summarization/examples.py
        - tether/summarization/generation
        - tether/summarization/losses.py
        - tether/summarization/mentions.py
        - tether/summarization/model/attention.py
        - tether/summarization/model/cache.py
        - tether/summarization/model/encoder.py
        - tether/summarization/model/families.py
        - tether/summarization/model/layouts.py
        - tether/summarization/model/manifest.py
        - tether/summarization/model/packed.py
        - tether/summarization/model/plain.py
        - tether/summarization/model/pointer.py
        - tether/summarization/model/policy.py
        - tether/summarization/model/predictions.py
        - tether/summarization/model/storage.py
        - tether/summarization/model/transformer.py
        - tether/summarization/model/vocabulary.py
        - tether/summarization/numerals.py
        - tether/summarization/ranges.py
        - tether/summarization/requests.py
        - tether/summarization/selection.py
        - tether/summarization/sentences.py
        - tether/summarization/settings.py
        - tether/summarization/signals
        - tether/summarization/slots.py
        - tether/summarization/tokens.py
        - tether/summarization/windows.py
        - tether/summarization/words.py
        - tether/summarization/wordwise.py
        - tether/sweeps.py
      outs:
        - results/summaries/${item}-greedy.jsonl
        - work/done/decode_greedy_${item}

  decode_beam:
    foreach: [base, ml, rl]
    do:
      cmd: python -m stages.decode ${item} beam strict
      meta: {all_cores: true, resumes: true, shards: true}
      params: [model, decode]
      deps: *decode_deps
      outs:
        - results/summaries/${item}-beam.jsonl
        - results/summaries/${item}-strict.jsonl
        - work/done/decode_beam_${item}

  decode_every_bin:
    foreach: [] # Only a sweep asks for it.
    do:
      cmd: python -m stages.decode ${item} every_bin
      meta: {all_cores: true, resumes: true, shards: true}
      params: [model]
      deps: *decode_deps
      outs:
        - results/summaries/${item}-every_bin.jsonl
        - work/done/decode_every_bin_${item}

  score:
    cmd: python -m stages.score
    meta: {all_cores: true, resumes: true, shards: true}
    deps:
      - work/sections/run
      - work/labels/test.jsonl
      - results/summaries/base-greedy.jsonl
      - results/summaries/base-beam.jsonl
      - results/summaries/base-strict.jsonl
      - results/summaries/ml-greedy.jsonl
      - results/summaries/ml-beam.jsonl
      - results/summaries/ml-strict.jsonl
      - results/summaries/rl-greedy.jsonl
      - results/summaries/rl-beam.jsonl
      - results/summaries/rl-strict.jsonl
      - work/controls.json
      - work/corpus/test.jsonl
      - work/sections/scorer
      - work/sections/objective
      - work/sections/control
      - work/corruption
      - stages/paths.py
      - stages/resume.py
      - stages/score.py
      - stages/scoring.py
      - tether/chunks.py
      - tether/files.py
      - tether/jsonl.py
      - tether/kernels/dropout.py
      - tether/kernels/int8.py
      - tether/kernels/layers.py
      - tether/kernels/precision.py
      - tether/kernels/products.py
      - tether/lazy.py
      - tether/memory.py
      - tether/plugins.py
      - tether/report/statistics.py
      - tether/rl/limits.py
      - tether/rl/settings.py
      - tether/runtime.py
      - tether/summarization/answers.py
      - tether/summarization/bins.py
      - tether/summarization/control_settings.py
      - tether/summarization/controls.py
      - tether/summarization/copying.py
      - tether/summarization/corpus.py
      - tether/summarization/data/cells.py
      - tether/summarization/data/columns.py
      - tether/summarization/data/entries.py
      - tether/summarization/data/sources.py
      - tether/summarization/data/splits.py
      - tether/summarization/endings.py
      - tether/summarization/experts
      - tether/summarization/extractive.py
      - tether/summarization/mentions.py
      - tether/summarization/metrics
      - tether/summarization/numerals.py
      - tether/summarization/ranges.py
      - tether/summarization/requests.py
      - tether/summarization/scoring.py
      - tether/summarization/sentences.py
      - tether/summarization/settings.py
      - tether/summarization/sheets.py
      - tether/summarization/terms
      - tether/summarization/words.py
      - tether/sweeps.py
      - tether/tables
    outs:
      - results/scores: {cache: false}
      - results/signature.json: {cache: false}
      - work/done/score
    metrics:
      - results/metrics.json: {cache: false}

  # It first runs those copies of the stages above that the variant's seeds need, unless another
  # variant has: see stages/sweep.py. So it lists their code too.
  variant:
    foreach: ${sweep.variants}
    do:
      cmd: python -m stages.variant ${key}
      meta: {all_cores: true, resumes: true, sweeps: true}
      deps:
        - work/sections/variant-${key}
        - ${data.path}
        - results/summaries/rl-greedy.jsonl # The main run goes first, to be shared.
        - stages/base.py
        - stages/bins.py
        - stages/corruption.py
        - stages/decode.py
        - stages/fetch.py
        - stages/ingest.py
        - stages/loading.py
        - stages/paths.py
        - stages/resume.py
        - stages/scoring.py
        - stages/tokenize.py
        - stages/train_ml.py
        - stages/train_rl.py
        - stages/training.py
        - stages/variant.py
        - tether/chunks.py
        - tether/files.py
        - tether/jsonl.py
        - tether/kernels
        - tether/lazy.py
        - tether/memory.py
        - tether/plugins.py
        - tether/processes.py
        - tether/report/statistics.py
        - tether/rl/adam.py
        - tether/rl/batches.py
        - tether/rl/checkpoints.py
        - tether/rl/collapse.py
        - tether/rl/interrupts.py
        - tether/rl/limits.py
        - tether/rl/logs.py
        - tether/rl/loop.py
        - tether/rl/multipliers.py
        - tether/rl/objectives.py
        - tether/rl/progress.py
        - tether/rl/queue.py
        - tether/rl/settings.py
        - tether/rl/task.py
        - tether/rl/team.py
        - tether/rl/updates.py
        - tether/rl/validation.py
        - tether/runtime.py
        - tether/summarization/aclsum.py
        - tether/summarization/answers.py
        - tether/summarization/bins.py
        - tether/summarization/codec.py
        - tether/summarization/control_settings.py
        - tether/summarization/controls.py
        - tether/summarization/copying.py
        - tether/summarization/corpus.py
        - tether/summarization/data/cells.py
        - tether/summarization/data/columns.py
        - tether/summarization/data/entries.py
        - tether/summarization/data/reading.py
        - tether/summarization/data/sources.py
        - tether/summarization/data/splits.py
        - tether/summarization/data/survey.py
        - tether/summarization/endings.py
        - tether/summarization/every_bin.py
        - tether/summarization/examples.py
        - tether/summarization/experts
        - tether/summarization/extractive.py
        - tether/summarization/generation
        - tether/summarization/labels.py
        - tether/summarization/losses.py
        - tether/summarization/mentions.py
        - tether/summarization/metrics
        - tether/summarization/model
        - tether/summarization/numerals.py
        - tether/summarization/ranges.py
        - tether/summarization/requests.py
        - tether/summarization/scoring.py
        - tether/summarization/selection.py
        - tether/summarization/sentences.py
        - tether/summarization/settings.py
        - tether/summarization/sheets.py
        - tether/summarization/signals
        - tether/summarization/slots.py
        - tether/summarization/terms
        - tether/summarization/tokens.py
        - tether/summarization/training
        - tether/summarization/windows.py
        - tether/summarization/words.py
        - tether/summarization/wordwise.py
        - tether/sweeps.py
        - tether/tables
      outs:
        - results/variants/${key}/summaries
        - results/variants/${key}/scores: {cache: false}
        - work/done/variant_${key}
      metrics:
        - results/variants/${key}/metrics.json: {cache: false}

  tables:
    cmd: python -m stages.tables
    deps:
      - work/sections/sweep
      - results/variants
      - stages/paths.py
      - stages/tables.py
      - tether/jsonl.py
      - tether/lazy.py
      - tether/plugins.py
      - tether/report/page.py
      - tether/report/standings.py
      - tether/report/statistics.py
      - tether/rl/settings.py
      - tether/summarization/answers.py
      - tether/summarization/control_settings.py
      - tether/summarization/measures.py
      - tether/summarization/mentions.py
      - tether/summarization/ranges.py
      - tether/summarization/report/variants.py
      - tether/summarization/requests.py
      - tether/summarization/settings.py
      - tether/summarization/sheets.py
      - tether/summarization/words.py
      - tether/sweeps.py
    outs:
      - results/tables: {cache: false}
      - work/done/tables

  export:
    cmd: python -m stages.export
    deps:
      - work/sections/run
      - results/metrics.json
      - results/signature.json
      - work/corpus/survey.json
      - work/models/base
      - work/models/ml
      - work/models/rl
      - stages/export.py
      - stages/paths.py
      - tether/chunks.py
      - tether/jsonl.py
      - tether/lazy.py
      - tether/plugins.py
      - tether/processes.py
      - tether/revisions.py
      - tether/rl/settings.py
      - tether/summarization/bins.py
      - tether/summarization/card.md
      - tether/summarization/card.py
      - tether/summarization/control_settings.py
      - tether/summarization/controls.py
      - tether/summarization/copying.py
      - tether/summarization/corpus.py
      - tether/summarization/data/cells.py
      - tether/summarization/data/columns.py
      - tether/summarization/data/entries.py
      - tether/summarization/data/reading.py
      - tether/summarization/data/sources.py
      - tether/summarization/data/splits.py
      - tether/summarization/data/survey.py
      - tether/summarization/endings.py
      - tether/summarization/mentions.py
      - tether/summarization/model/manifest.py
      - tether/summarization/numerals.py
      - tether/summarization/ranges.py
      - tether/summarization/requests.py
      - tether/summarization/sentences.py
      - tether/summarization/settings.py
      - tether/summarization/words.py
      - tether/sweeps.py
      - tether/tables
      - tether/version.py
    outs:
      - results/models
      - work/done/export

  report:
    cmd: python -m stages.report
    params:
      - params.yaml:
    deps:
      - results/summaries/base-greedy.jsonl
      - results/summaries/base-beam.jsonl
      - results/summaries/base-strict.jsonl
      - results/summaries/ml-greedy.jsonl
      - results/summaries/ml-beam.jsonl
      - results/summaries/ml-strict.jsonl
      - results/summaries/rl-greedy.jsonl
      - results/summaries/rl-beam.jsonl
      - results/summaries/rl-strict.jsonl
      - results/metrics.json
      - results/scores
      - results/variants
      - results/signature.json
      - work/controls.json
      - work/corpus/test.jsonl
      - work/history/ml.json
      - work/history/rl.json
      - work/corpus/survey.json
      - work/tokens/losses.json
      - stages/paths.py
      - stages/report.py
      - stages/tables.py
      - tether/chunks.py
      - tether/jsonl.py
      - tether/kernels/dropout.py
      - tether/kernels/int8.py
      - tether/kernels/layers.py
      - tether/kernels/precision.py
      - tether/kernels/products.py
      - tether/lazy.py
      - tether/plugins.py
      - tether/processes.py
      - tether/report
      - tether/rl/limits.py
      - tether/rl/settings.py
      - tether/runtime.py
      - tether/summarization/answers.py
      - tether/summarization/bins.py
      - tether/summarization/codec.py
      - tether/summarization/control_settings.py
      - tether/summarization/controls.py
      - tether/summarization/copying.py
      - tether/summarization/corpus.py
      - tether/summarization/data/cells.py
      - tether/summarization/data/columns.py
      - tether/summarization/data/entries.py
      - tether/summarization/data/reading.py
      - tether/summarization/data/sources.py
      - tether/summarization/data/splits.py
      - tether/summarization/data/survey.py
      - tether/summarization/endings.py
      - tether/summarization/every_bin.py
      - tether/summarization/experts
      - tether/summarization/losses.py
      - tether/summarization/measures.py
      - tether/summarization/mentions.py
      - tether/summarization/metrics/baselines.py
      - tether/summarization/metrics/bertscore.py
      - tether/summarization/metrics/rouge.py
      - tether/summarization/numerals.py
      - tether/summarization/ranges.py
      - tether/summarization/report
      - tether/summarization/requests.py
      - tether/summarization/selection.py
      - tether/summarization/sentences.py
      - tether/summarization/settings.py
      - tether/summarization/sheets.py
      - tether/summarization/slots.py
      - tether/summarization/terms
      - tether/summarization/windows.py
      - tether/summarization/words.py
      - tether/summarization/wordwise.py
      - tether/sweeps.py
      - tether/tables
    outs:
      - results/report.html
      - results/plots
      - results/curves: {cache: false}
      - work/done/report

plots:
  - ML loss:
      x: step
      y: {results/curves/ml-training.csv: loss}
  - RL reward on samples:
      x: step
      y: {results/curves/rl-training.csv: reward}
  - RL reward on validation:
      x: step
      y: {results/curves/rl-validation.csv: reward}
  - RL requests satisfied on validation:
      x: step
      y: {results/curves/rl-validation.csv: satisfied}
