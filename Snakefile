"""Runs the jobs that each dvc.yaml states, one rule each. stages/markers.py explains the markers."""

import sys

from snakemake.utils import min_version

min_version("9.0")
sys.path.insert(0, workflow.basedir)


include: "workflow/jobs.smk"


rule eval_all:
    default_target: True
    input:
        partial(all_markers, SUMMARIZATION),


for task in FURTHER_TASKS:

    rule:
        name:
            f"{task}_all"
        input:
            partial(all_markers, task),
