PYTHON ?= $(shell command -v python3.11 || command -v python3)
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PRECOMPILE := $(BIN)/python -m snowdepth_service.precompile
PEERS := .venv-peers
KERNEL_TESTS := tests/kernels tests/predictors tests/inference/test_model.py tests/scenes/test_resampling.py \
	tests/tables/test_csv.py tests/tables/test_numerals.py

.PHONY: serve install test lint models bench constraints

serve: $(VENV)/.serving
	$(BIN)/snowdepth serve

install: $(VENV)/.everything

# The kernels check no index, so their tests run again with Numba's checks on. Numba's cache does not
# tell checked code from unchecked, hence the folder of its own.
test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR="$(CURDIR)/build/bounds-checked" \
		$(BIN)/pytest --numprocesses 2 $(KERNEL_TESTS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Trains beside the shipped models, and replaces them only if all goes well.
models: install
	rm -rf build/models
	$(BIN)/snowdepth train radar --family linear,dnn,forest,extra-trees --models-dir build/models
	$(BIN)/snowdepth train terrain --models-dir build/models
	for model in build/models/*-*; do rm -rf models/$${model##*/}; mv $$model models/; done
	mv build/models/default models/

bench: install $(PEERS)/.installed
	$(BIN)/python -m benchmarks.compare --peers $(PEERS) $(BENCH)

# Pins the newest versions that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear build/newest
	build/newest/bin/python -m pip install --quiet --editable ".[train,geo,dask,dev]"
	build/newest/bin/python -m pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.serving: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing snowdepth into $(VENV) ..."
	$(PIP) --editable .
	-$(PRECOMPILE)
	@touch $@

$(VENV)/.everything: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing snowdepth, TensorFlow and the test tools into $(VENV) ..."
	$(PIP) --editable ".[train,geo,dask,dev]"
	-$(PRECOMPILE)
	@touch $@ $(VENV)/.serving

$(PEERS)/.installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --requirement $<
	@touch $@
