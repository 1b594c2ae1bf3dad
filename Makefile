PYTHON ?= python3
BIN := .venv/bin
PIP ?= $(BIN)/pip
INSTALLED := .venv/installed

.PHONY: demo install test test-kernels test-lowest lint bench

demo: $(BIN)/segue  ## A night on a synthetic catalogue. It installs Segue alone.
	$(BIN)/segue demo

test: install  ## The tests, on SQLite and, where it is installed, PostgreSQL
	$(BIN)/pytest --numprocesses auto

test-kernels: install  ## The models' tests again, with bounds checks and in small blocks
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(CURDIR)/.venv/checked-kernels $(BIN)/pytest tests/jobs/models

test-lowest: install  ## The tests on the lowest version of each dependency that pyproject.toml allows
	$(PIP) install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct --editable '.[dev]'
	NUMBA_CACHE_DIR=$(CURDIR)/.venv/lowest/kernels .venv/lowest/bin/pytest --numprocesses auto

lint: install  ## Style, types and layering
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install  ## The commands' speed beside a plain script: make bench [DATA=FILE SMALL=FILE PLAYS=FILE POSTGRES=URL]
	$(PIP) install --quiet --editable '.[bench]'
	$(BIN)/python -m benchmarks.commands $(DATA) $(if $(SMALL),--small $(SMALL)) \
		$(if $(PLAYS),--plays $(PLAYS)) $(if $(POSTGRES),--postgres $(POSTGRES))

install: $(INSTALLED)  ## Segue and its development tools, in .venv

$(BIN)/segue: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) install --quiet --editable .
	touch $@

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) install --quiet --editable '.[dev]'
	touch $@
