ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif

.PHONY: demo test lint docs

demo: .venv/installed
	$(BIN)/hashgraph demo

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(PYTEST_ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@# The import rules are checked in the installed layout, where assets/ lies inside the package.
	rm -rf build/layout && mkdir -p build/layout && cp -R hashgraph_dagster build/layout
	cp -R assets build/layout/hashgraph_dagster
	cd build/layout && ../../$(BIN)/lint-imports --no-cache ../../.importlinter
	$(BIN)/sqlfluff lint sql

docs: .venv/installed-dev
	$(BIN)/python docs/generate.py

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable .
	touch $@

.venv/installed-dev: pyproject.toml requirements.lock | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@ .venv/installed
