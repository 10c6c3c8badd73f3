# Program synthesis. As in the dvc.yaml of summarization, this is the one statement of the graph.
# A job that `keys_its_parts` keeps each under its own settings, and starts anew only when its code
# or one of its `libraries` changes.
# Nothing is cached, or `dvc checkout` and `dvc pull` would fail for whoever has not run this.
stages:
  programs_check:
    wdir: ../..
    cmd: python -m stages.check_task programs
    meta: {gate: true}
    params:
      - pipelines/programs/params.yaml:
    deps:
      - stages/check_task.py
      - stages/programs/pipeline.py
      - tether/programs/language.py
      - tether/programs/presets.py
      - tether/programs/settings.py
      - tether/programs/tasks.py
      - tether/programs/trials.py
      - tether/rl/settings.py
      - tether/sweeps.py
    outs:
      - work/programs/checked: {cache: false}
      - work/done/programs_check: {cache: false}

  programs_search:
    wdir: ../..
    cmd: python -m stages.programs.search
    meta:
      all_cores: true
      resumes: true
      shards: true
      keys_its_parts: true
      libraries: [numba, numpy, scipy, torch]
    params:
      - pipelines/programs/params.yaml:
    deps:
      - work/programs/checked
      - stages/programs/pipeline.py
      - stages/programs/search.py
      - stages/resume.py
      - tether/files.py
      - tether/jsonl.py
      - tether/lazy.py
      - tether/memory.py
      - tether/processes.py
      - tether/programs/genetic.py
      - tether/programs/hill.py
      - tether/programs/interpreter.py
      - tether/programs/language.py
      - tether/programs/lstm.py
      - tether/programs/neural.py
      - tether/programs/policy.py
      - tether/programs/presets.py
      - tether/programs/records.py
      - tether/programs/repetitions.py
      - tether/programs/reward.py
      - tether/programs/search.py
      - tether/programs/settings.py
      - tether/programs/simplify.py
      - tether/programs/tally.py
      - tether/programs/tasks.py
      - tether/programs/trials.py
      - tether/programs/worker.py
      - tether/rl/adam.py
      - tether/rl/baselines.py
      - tether/rl/checkpoints.py
      - tether/rl/collapse.py
      - tether/rl/interrupts.py
      - tether/rl/limits.py
      - tether/rl/logs.py
      - tether/rl/loop.py
      - tether/rl/objectives.py
      - tether/rl/progress.py
      - tether/rl/queue.py
      - tether/rl/replay.py
      - tether/rl/rmsprop.py
      - tether/rl/settings.py
      - tether/rl/task.py
      - tether/rl/team.py
      - tether/rl/updates.py
      - tether/rl/validation.py
      - tether/sweeps.py
    outs:
      - results/programs/runs.jsonl: {cache: false}
      - work/done/programs_search: {cache: false}

  programs_report:
    wdir: ../..
    cmd: python -m stages.programs.report
    params:
      - pipelines/programs/params.yaml:
    deps:
      - results/programs/runs.jsonl
      - stages/programs/pipeline.py
      - stages/programs/report.py
      - tether/files.py
      - tether/jsonl.py
      - tether/lazy.py
      - tether/programs/curves.py
      - tether/programs/language.py
      - tether/programs/presets.py
      - tether/programs/records.py
      - tether/programs/report.py
      - tether/programs/results.py
      - tether/programs/settings.py
      - tether/programs/tasks.py
      - tether/programs/trials.py
      - tether/report/curves.py
      - tether/report/gallery.js
      - tether/report/page.html
      - tether/report/page.py
      - tether/report/plots.py
      - tether/report/standings.py
      - tether/report/statistics.py
      - tether/rl/settings.py
      - tether/sweeps.py
    outs:
      - results/programs/report.html: {cache: false}
      - results/programs/plots: {cache: false}
      - results/programs/tables: {cache: false}
      - work/done/programs_report: {cache: false}
    metrics:
      - results/programs/metrics.json: {cache: false}
