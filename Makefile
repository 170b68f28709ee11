PYTHON ?= python3
BIN := .venv/bin
HERMES := $(CURDIR)/.venv-hermes/bin
PIP := -m pip install --quiet --disable-pip-version-check

.PHONY: demo test test-hermes test-browser lint bench

demo: .venv/.base
	@$(BIN)/memtend demo

# The tests against real Hermes are skipped here, and run by test-hermes.
test: .venv/.test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --ignore tests/web/browser

# Needs Chromium, on the PATH or in MEMTEND_CHROMIUM.
test-browser: .venv/.browser
	$(BIN)/pytest -q -n auto --maxprocesses 2 tests/web/browser

test-hermes: .venv/.test .venv-hermes/.ready
	HERMES_PYTHON=$(HERMES)/python $(BIN)/pytest -q -n auto --maxprocesses 4 tests/compat

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.test .venv-hermes/.ready
	$(BIN)/python -m compileall -q src
	$(BIN)/python benchmarks/trim_speed.py $(HERMES)/hermes
	$(BIN)/python benchmarks/gate_speed.py
	$(BIN)/python benchmarks/skills_speed.py $(HERMES)/hermes
	$(BIN)/python benchmarks/heal_drift.py
	$(BIN)/python benchmarks/panel_speed.py

.venv/.base: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "memtend needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python $(PIP) -c constraints.txt -e .
	@$(BIN)/python -m compileall -q src
	@touch $@

.venv/.test .venv/.lint .venv/.browser: .venv/.%: .venv/.base
	$(BIN)/python $(PIP) -c constraints.txt -e '.[all,$*]'
	@touch $@

# Hermes pins its own dependencies, so it gets an environment to itself.
.venv-hermes/.ready:
	$(PYTHON) -m venv .venv-hermes
	$(HERMES)/python $(PIP) hermes-agent==0.19.0
	@touch $@
