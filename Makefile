PYTHON ?= python3
BIN := .venv/bin
PIP ?= $(BIN)/pip
INSTALLED := .venv/installed

.PHONY: demo install test lint bench clean

demo: install  ## A night on a synthetic catalogue
	$(BIN)/segue demo

test: install  ## The tests, on SQLite and, where it is installed, PostgreSQL
	$(BIN)/pytest --numprocesses auto

lint: install  ## Style, types and layering
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install  ## Speed beside the peers: make bench [DATA="playlists.csv ..."] [POSTGRES=URL]
	$(PIP) install --quiet --editable '.[bench]'
	$(BIN)/python -m benchmarks.speed $(DATA) $(if $(POSTGRES),--postgres $(POSTGRES))

install: $(INSTALLED)  ## Segue and its development tools, in .venv

clean:  ## Forget compiled kernels
	find jobs -name __pycache__ -prune -exec rm -r {} +

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) install --quiet --editable '.[dev]'
	touch $@
