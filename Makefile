PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: setup compiled demo test test-cluster test-install test-nnunet lint benchmark accuracy

setup: .venv/installed

.venv/installed: $(wildcard envs/*.txt) pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile -r envs/development.txt
	@# On all cores, unlike pip, and without the packages' own tests. A few files are not for Python 3.11.
	@$(BIN)/python -m compileall -qq -j 0 -x '/tests/' .venv/lib 2>/dev/null || true
	$(BIN)/pip install --quiet --no-deps --editable .
	@$(BIN)/python -c "import open3d" || { \
		echo "Open3D needs system libraries. On Debian or Ubuntu: apt-get install libgl1 libx11-6 libgomp1 libudev1"; \
		exit 1; }
	@touch $@

demo: setup
	$(BIN)/snakemake --cores $(CORES)
	@echo "The survey's report is $(CURDIR)/results/surveys/pier/report.html"
	@echo "The scan's report is $(CURDIR)/results/scans/core/report.html"

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

# Where Python may not write its bytecode, every job would compile the library again.
compiled: setup
	@$(BIN)/python -m compileall -q lib

test: lint compiled
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-cluster: compiled
	FISSURA_CLUSTER=1 tests/with_slurm.sh $(BIN)/pytest tests/workflow/test_deployment.py -k slurm

# Apart, since it builds three environments. It installs what is committed.
test-install: compiled
	FISSURA_INSTALL=1 $(BIN)/pytest tests/workflow/test_deployment.py -k environment

# Apart, since it installs 6 GB.
test-nnunet: setup
	FISSURA_NNUNET=1 $(BIN)/pytest tests/workflow/test_models.py -k nnunet

# The peers get an environment of their own. pc-skeletor's contraction needs none of its extras.
.venv-peers/installed: benchmarks/peers.txt envs/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -c envs/requirements.txt -r benchmarks/peers.txt
	.venv-peers/bin/pip install --quiet --no-deps pc-skeletor==1.0.0
	@touch $@

benchmark: compiled .venv-peers/installed
	$(BIN)/python benchmarks/speed.py $(ONLY)

accuracy: setup
	$(BIN)/python benchmarks/accuracy.py $(SEEDS)
	$(BIN)/python benchmarks/measure_accuracy.py $(SEEDS)
	$(BIN)/python benchmarks/change_accuracy.py $(SEEDS)
	$(BIN)/python benchmarks/scan_accuracy.py
	$(BIN)/python benchmarks/auto_accuracy.py
	$(BIN)/python benchmarks/model_accuracy.py
