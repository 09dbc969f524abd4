PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# CI pins the release whose CPU build it has; anyone may name another, as in TORCH=torch.
TORCH ?= torch==2.13.0

.PHONY: demo test test-bounds lint docs bench corners corners-one-thread corners-no-avx512

demo: $(VENV)/.demo
	$(BIN)/python examples/demo.py

test: $(VENV)/.test
	$(BIN)/pytest -q

# Numba does not check indices, so the tests that drive the kernels run once more with its checks on.
test-bounds: $(VENV)/.test
	NUMBA_BOUNDSCHECK=1 EXAMPLES=20 $(BIN)/pytest -q --ignore tests/sklearn_api/test_sklearn_suite.py \
		tests/data tests/sklearn_api tests/metrics tests/evaluation tests/inference tests/streaming

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The reference is read from the docstrings, so it needs every framework that the integrations import.
docs: $(VENV)/.test
	$(BIN)/sphinx-build --quiet --fail-on-warning --builder html docs build/docs
	@echo Open build/docs/index.html

bench: $(VENV)/.bench
	$(BIN)/pytest bench --benchmark-quiet $(ARGS)

corners: $(VENV)/.bench
	$(BIN)/pytest bench --benchmark-quiet --corners $(ARGS)

corners-one-thread: $(VENV)/.bench
	ROCSWEEP_NUM_THREADS=1 POLARS_MAX_THREADS=1 RAYON_NUM_THREADS=1 \
		$(BIN)/pytest bench --benchmark-quiet --corners --setting one-thread $(ARGS)

corners-no-avx512: $(VENV)/.bench
	NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR" NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES= \
		$(BIN)/pytest bench --benchmark-quiet --corners --setting no-avx512 $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable . scikit-learn
	touch $@

$(VENV)/.test $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]" "$(TORCH)"
	touch $@
