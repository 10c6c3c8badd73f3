# Routing. pipelines/programs/dvc.yaml explains `meta`, and why nothing is cached.
stages:
  routing_check:
    wdir: ../..
    cmd: python -m stages.check_task routing
    meta: {gate: true}
    params:
      - pipelines/routing/params.yaml:
    deps:
      - stages/check_task.py
      - stages/routing/pipeline.py
      - tether/compiled.py
      - tether/rl/settings.py
      - tether/routing/cities.py
      - tether/routing/lkh.py
      - tether/routing/problem.py
      - tether/routing/runs.py
      - tether/routing/search/distances.py
      - tether/routing/settings.py
      - tether/routing/tsplib.py
      - tether/sweeps.py
      - tether/tables/text.py
    outs:
      - work/routing/checked: {cache: false}
      - work/done/routing_check: {cache: false}

  routing_pretrain:
    wdir: ../..
    cmd: python -m stages.routing.pretrain
    meta: &in_parts
      all_cores: true
      resumes: true
      shards: true
      keys_its_parts: true
      libraries: [numba, numpy, scipy, torch]
    params:
      - pipelines/routing/params.yaml:
    deps:
      - work/routing/checked
      - stages/resume.py
      - stages/routing/pipeline.py
      - stages/routing/pretrain.py
      - stages/routing/training.py
      - tether/compiled.py
      - tether/files.py
      - tether/jsonl.py
      - tether/lazy.py
      - tether/memory.py
      - tether/rl/adam.py
      - tether/rl/checkpoints.py
      - tether/rl/collapse.py
      - tether/rl/interrupts.py
      - tether/rl/limits.py
      - tether/rl/logs.py
      - tether/rl/loop.py
      - tether/rl/objectives.py
      - tether/rl/progress.py
      - tether/rl/settings.py
      - tether/rl/task.py
      - tether/rl/team.py
      - tether/rl/updates.py
      - tether/rl/validation.py
      - tether/routing/attention.py
      - tether/routing/cities.py
      - tether/routing/encoder.py
      - tether/routing/environment.py
      - tether/routing/instances.py
      - tether/routing/lkh.py
      - tether/routing/model.py
      - tether/routing/policy.py
      - tether/routing/pomo.py
      - tether/routing/problem.py
      - tether/routing/runs.py
      - tether/routing/search/chains.py
      - tether/routing/search/distances.py
      - tether/routing/search/driver.py
      - tether/routing/search/moves.py
      - tether/routing/search/roads.py
      - tether/routing/search/tour.py
      - tether/routing/settings.py
      - tether/routing/solvers.py
      - tether/routing/tsplib.py
      - tether/runtime.py
      - tether/sweeps.py
      - tether/tables/text.py
    outs:
      - work/routing/pretrained: {cache: false}
      - work/done/routing_pretrain: {cache: false}

  routing_joint:
    wdir: ../..
    cmd: python -m stages.routing.joint
    meta: *in_parts
    params:
      - pipelines/routing/params.yaml:
    deps:
      - work/routing/pretrained
      - stages/resume.py
      - stages/routing/joint.py
      - stages/routing/pipeline.py
      - stages/routing/training.py
      - tether/compiled.py
      - tether/files.py
      - tether/jsonl.py
      - tether/lazy.py
      - tether/memory.py
      - tether/rl/adam.py
      - tether/rl/checkpoints.py
      - tether/rl/collapse.py
      - tether/rl/interrupts.py
      - tether/rl/limits.py
      - tether/rl/logs.py
      - tether/rl/loop.py
      - tether/rl/objectives.py
      - tether/rl/ppo.py
      - tether/rl/progress.py
      - tether/rl/settings.py
      - tether/rl/task.py
      - tether/rl/team.py
      - tether/rl/updates.py
      - tether/rl/validation.py
      - tether/routing/attention.py
      - tether/routing/cities.py
      - tether/routing/encoder.py
      - tether/routing/environment.py
      - tether/routing/instances.py
      - tether/routing/joint.py
      - tether/routing/lkh.py
      - tether/routing/lookup.py
      - tether/routing/model.py
      - tether/routing/policy.py
      - tether/routing/pomo.py
      - tether/routing/problem.py
      - tether/routing/runs.py
      - tether/routing/search/chains.py
      - tether/routing/search/distances.py
      - tether/routing/search/driver.py
      - tether/routing/search/moves.py
      - tether/routing/search/roads.py
      - tether/routing/search/tour.py
      - tether/routing/settings.py
      - tether/routing/solvers.py
      - tether/routing/tsplib.py
      - tether/runtime.py
      - tether/sweeps.py
      - tether/tables/text.py
    outs:
      - results/routing/models: {cache: false}
      - work/done/routing_joint: {cache: false}

  routing_evaluate:
    wdir: ../..
    cmd: python -m stages.routing.evaluate
    meta: *in_parts
    params:
      - pipelines/routing/params.yaml:
    deps:
      - work/routing/pretrained
      - results/routing/models
      - stages/resume.py
      - stages/routing/evaluate.py
      - stages/routing/pipeline.py
      - tether/compiled.py
      - tether/files.py
      - tether/jsonl.py
      - tether/lazy.py
      - tether/processes.py
      - tether/rl/objectives.py
      - tether/rl/settings.py
      - tether/routing/attention.py
      - tether/routing/cities.py
      - tether/routing/encoder.py
      - tether/routing/environment.py
      - tether/routing/evaluation.py
      - tether/routing/instances.py
      - tether/routing/lkh.py
      - tether/routing/lookup.py
      - tether/routing/model.py
      - tether/routing/policy.py
      - tether/routing/problem.py
      - tether/routing/route.py
      - tether/routing/runs.py
      - tether/routing/search/chains.py
      - tether/routing/search/distances.py
      - tether/routing/search/driver.py
      - tether/routing/search/moves.py
      - tether/routing/search/roads.py
      - tether/routing/search/tour.py
      - tether/routing/settings.py
      - tether/routing/solvers.py
      - tether/routing/systems.py
      - tether/routing/tsplib.py
      - tether/runtime.py
      - tether/sweeps.py
      - tether/tables/text.py
    outs:
      - results/routing/outcomes.jsonl: {cache: false}
      - work/done/routing_evaluate: {cache: false}

  routing_report:
    wdir: ../..
    cmd: python -m stages.routing.report
    params:
      - pipelines/routing/params.yaml:
    deps:
      - work/routing/pretrained
      - results/routing/models
      - results/routing/outcomes.jsonl
      - stages/routing/pipeline.py
      - stages/routing/report.py
      - tether/compiled.py
      - tether/jsonl.py
      - tether/lazy.py
      - tether/report/curves.py
      - tether/report/gallery.js
      - tether/report/page.html
      - tether/report/page.py
      - tether/report/plots.py
      - tether/report/standings.py
      - tether/report/statistics.py
      - tether/rl/settings.py
      - tether/routing/cities.py
      - tether/routing/drawing.py
      - tether/routing/instances.py
      - tether/routing/lkh.py
      - tether/routing/problem.py
      - tether/routing/report.py
      - tether/routing/results.py
      - tether/routing/runs.py
      - tether/routing/search/distances.py
      - tether/routing/settings.py
      - tether/routing/systems.py
      - tether/routing/tsplib.py
      - tether/sweeps.py
      - tether/tables/text.py
    outs:
      - results/routing/report.html: {cache: false}
      - results/routing/plots: {cache: false}
      - results/routing/tables: {cache: false}
      - work/done/routing_report: {cache: false}
    metrics:
      - results/routing/metrics.json: {cache: false}
