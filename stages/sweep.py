"""The whole graph: the jobs of dvc.yaml, and the copies of them that a sweep needs.

A copy is named by a hash of its settings and of those of all jobs before it. So runs share a job
for as long as they agree, with each other or with the main run, and no run's name or place in
params.yaml matters to another.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from stages import paths
from stages.graph import Graph, past_the_gate
from stages.jobs import COPY, PIPELINE, Job, jobs_of
from stages.params import checked_params, checked_variants, read_yaml
from stages.paths import Places
from stages.sections import all_sections
from tether.summarization.settings import Params


def whole_graph(stated: Mapping[str, Any]) -> Graph:
    """Return every job that these settings call for."""
    stages, params = read_yaml(PIPELINE)["stages"], checked_params(stated)
    variants = checked_variants(stated)
    main = Graph(
        past_the_gate(jobs_of(stages, stated, params.in_full()), all_sections(params, variants))
    )
    by_key = {key: job for job, key in zip(main.jobs, _keys(main).values(), strict=True)}
    jobs = {job.name: job for job in main.jobs}
    for variant, own in variants:
        sections, full, runs = all_sections(own, ()), own.in_full(), {}
        for seed, settings in variant.runs.items():
            stages_of_run = jobs_of(stages, settings, full | {"seed": seed}, own.sweep.system)
            alone = Graph(past_the_gate(stages_of_run, sections))
            runs[seed] = _add_run(alone, _tested(own), by_key, f"{variant.name}-seed{seed}")
        scoring = jobs[f"variant_{variant.name}"]
        read = (at(path) for at in runs.values() for path in _tested(own))
        inputs = [*main.sources(scoring), *dict.fromkeys([paths.CORRUPTION, *read])]
        jobs[scoring.name] = replace(scoring, inputs=inputs, runs=runs)
    # One job cannot list the files of many in dvc.yaml, which has their folder instead.
    scored = [path for job in main.jobs if job.meta.get("sweeps") for path in job.outputs]
    for job in main.jobs:
        if paths.VARIANTS in job.inputs:
            others = [path for path in job.inputs if path != paths.VARIANTS]
            jobs[job.name] = replace(job, inputs=[*others, *scored])
    return Graph([*jobs.values(), *(job for job in by_key.values() if job.original)])


def _tested(params: Params) -> list[Path]:
    """Return the files of a run that are scored."""
    sweep = params.sweep
    summaries = [paths.run_file(paths.SUMMARIES, sweep.system, name) for name in sweep.decoders]
    tests = [folder / "test.jsonl" for folder in (paths.CORPUS, paths.LABELS)]
    return [*summaries, *tests, paths.CONTROLS, paths.CORRUPTION]


def _add_run(alone: Graph, wanted: list[Path], by_key: dict[str, Job], label: str) -> Places:
    """Add the jobs that a run does not share to `by_key`, and return where its files are."""
    keys, moved = _keys(alone), {paths.LOGS: paths.LOGS / label}
    for job in alone.leading_to(wanted):
        key = keys[job.name]
        name = f"{job.name}-{key}"
        if key in by_key and not by_key[key].original:
            continue
        written = [*job.outputs, job.marker_folder]
        moved |= {path: paths.SWEEP.joinpath(name, *path.parts[1:]) for path in written}
        if key not in by_key:
            at = Places(dict(moved))
            by_key[key] = replace(
                job,
                name=name,
                command=f"{job.command} {COPY}{key}",
                inputs=list(map(at, job.inputs)),
                outputs=list(map(at, job.outputs)),
                marker_folder=at(job.marker_folder),
                places=at,
                original=job.name,
                needed_by=label,
            )
    return Places(moved)


def _keys(graph: Graph) -> dict[str, str]:
    """Hash each job's settings. Code and data are left to the markers, or folders would pile up."""
    keys: dict[str, str] = {}
    for job in graph.jobs:
        before = sorted(keys[other.name] for other in graph.upstream(job))
        text = json.dumps([job.command, job.params, before], sort_keys=True)
        keys[job.name] = sha256(text.encode()).hexdigest()[:12]
    return keys
