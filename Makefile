PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
CLUSTER_TOOLS ?= $(HOME)/.cache/jetloom/cluster

.PHONY: demo test test-cluster lint bench

demo: $(READY)
	$(BIN)/jetloom run demo

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadgroup

# As root on Debian: it installs Slurm, HTCondor and XRootD, and runs them in namespaces of their own.
test-cluster: $(READY)
	$(BIN)/python tests/cluster/install.py "$(CLUSTER_TOOLS)"
	$(BIN)/python tests/cluster/sandbox.py "$(CLUSTER_TOOLS)" pytest -q -n 3 -p no:cacheprovider tests/cluster $(PYTEST_FLAGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

bench: $(READY) .peers/ready
	PYTHONPATH=.peers $(BIN)/python -m benchmarks $(SUITES)

.peers/ready: benchmarks/peers.txt | $(READY)
	$(BIN)/pip install --quiet --no-deps --upgrade --target .peers --requirement $<
	touch $@

$(READY): pyproject.toml envs/constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint envs/constraints.txt --editable ".[dev]"
	touch $@
