"""Runs the jobs that dvc.yaml states, one rule each. stages/markers.py explains the markers."""

import sys

from snakemake.utils import min_version

min_version("9.0")
sys.path.insert(0, workflow.basedir)


include: "workflow/jobs.smk"


rule eval_all:
    default_target: True
    input:
        # All of them, as Snakemake does not rebuild what is missing in the middle.
        markers_of(jobs.values()),
