PYTHON ?= python3
# DVC runs the stages with whichever `python` it finds first.
IN_VENV := PATH="$(CURDIR)/.venv/bin:$$PATH"
INSTALLED := .venv/installed
# In the order of the files, as the slowest come early.
PYTEST := pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: run test test-long test-slurm lint bench install

run: $(INSTALLED)
	$(IN_VENV) dvc repro

test: $(INSTALLED)
	$(IN_VENV) $(PYTEST)

# Whole pipelines under each runner, sweeps, and training on several processes.
test-long: $(INSTALLED)
	$(IN_VENV) $(PYTEST) -m long tests/pipeline

# As root, with Debian's slurmctld, slurmd, slurm-client and munge.
test-slurm: $(INSTALLED)
	$(IN_VENV) pytest -m slurm tests/slurm

lint: $(INSTALLED)
	$(IN_VENV) ruff check
	$(IN_VENV) ruff format --check
	$(IN_VENV) mypy

# make bench DATA=pairs.jsonl
bench: $(INSTALLED)
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[bench]"
	for name in rl_step ml_step decode metrics; do \
		$(IN_VENV) python -m benchmarks.$$name $(if $(DATA),--data "$(DATA)") || exit; \
	done
	$(IN_VENV) python -m benchmarks.corpus
	$(IN_VENV) python -m benchmarks.programs
	$(IN_VENV) python -m benchmarks.routing

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Tether needs Python 3.15 or newer. Name one with: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --constraint constraints.txt --editable ".[pipeline,dev]"
	touch $@
