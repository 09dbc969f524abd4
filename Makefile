PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# CI pins the release whose CPU build it has; anyone may name another, as in TORCH=torch.
TORCH ?= torch==2.13.0

.PHONY: demo test lint bench

demo: $(VENV)/.demo
	$(BIN)/python examples/demo.py

test: $(VENV)/.test
	$(BIN)/pytest

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.bench
	$(BIN)/pytest bench --benchmark-quiet $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable . scikit-learn
	touch $@

$(VENV)/.test $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]" "$(TORCH)"
	touch $@
