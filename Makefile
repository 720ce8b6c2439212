# Without PYTHON=..., deploy/make-venv.sh picks one.
VENV ?= .venv
BIN := $(VENV)/bin
# An editable install has no use for hatch_build.py, whose dependencies would be installed twice.
PIP := HATCH_BUILD_NO_HOOKS=true $(BIN)/python -m pip install --quiet --constraint constraints.txt
PRECOMPILE := $(BIN)/python -m snowdepth_service.precompile
PEERS := .venv-peers
KERNEL_TESTS := tests/kernels tests/predictors tests/inference/test_model.py tests/scenes/test_resampling.py \
	tests/tables/test_csv.py tests/tables/test_numerals.py

.PHONY: serve install test test-system lint models bench constraints always

# These start hundreds of processes. With no bytecode, each would compile the checkout's source again.
test test-system bench: export PYTHONDONTWRITEBYTECODE :=

serve: $(VENV)/.serving
	$(BIN)/snowdepth serve

install: $(VENV)/.everything

# The kernels check no index, so their tests run again with Numba's checks on. Numba's cache does not
# tell checked code from unchecked, hence the folder of its own.
test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR="$(CURDIR)/build/bounds-checked" \
		$(BIN)/pytest --numprocesses 2 $(KERNEL_TESTS)

# Accuracy on the real tables, fresh installs, the image, Kubernetes and replicas on a bucket. .ci/run
# installs what they need.
test-system: install
	$(BIN)/pytest -m system --durations 5

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# A model whose answers have changed becomes a new version. The others only get new figures.
models: install
	rm -rf build/models
	$(BIN)/snowdepth train radar --family linear,dnn,forest,extra-trees --models-dir build/models
	$(BIN)/snowdepth train terrain --models-dir build/models
	$(BIN)/python -m snowdepth_training.versions.ship build/models models

bench: install $(PEERS)/.installed
	$(BIN)/python -m benchmarks.compare --peers $(PEERS) $(BENCH)

# Pins the newest versions that pyproject.toml allows. TensorFlow needs another h5py on each Python,
# so those lines are kept by hand.
constraints:
	rm -rf build/newest
	sh deploy/make-venv.sh build/newest "$(PYTHON)"
	build/newest/bin/python -m pip install --quiet --editable ".[train,geo,dask,dev]"
	build/newest/bin/python -m pip freeze --exclude-editable --exclude h5py > build/newest/pins
	grep '^h5py' constraints.txt >> build/newest/pins
	sort --ignore-case build/newest/pins > constraints.txt

$(VENV)/pyvenv.cfg: always
	@sh deploy/make-venv.sh $(VENV) "$(PYTHON)"

$(VENV)/.serving: pyproject.toml constraints.txt $(VENV)/pyvenv.cfg
	@echo "Installing snowdepth into $(VENV) ..."
	$(PIP) --editable .
	-$(PRECOMPILE)
	@touch $@

$(VENV)/.everything: pyproject.toml constraints.txt $(VENV)/pyvenv.cfg
	@echo "Installing snowdepth, TensorFlow and the test tools into $(VENV) ..."
	$(PIP) --editable ".[train,geo,dask,dev]"
	-$(PRECOMPILE)
	@touch $@ $(VENV)/.serving

$(PEERS)/.installed: benchmarks/peers/requirements.txt
	sh deploy/make-venv.sh $(PEERS) "$(PYTHON)"
	$(PEERS)/bin/python -m pip install --quiet --requirement $<
	@touch $@
