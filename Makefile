PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
LOWEST := .scratch/lowest
NEWEST := .scratch/newest
# From install to the screen. Between them, these use every dependency.
MAIN_JOB := tests/clients/test_install.py tests/server/test_stdio.py tests/server/test_http.py \
	tests/cli/test_commands.py tests/render tests/ui/test_watching.py

.PHONY: demo test lint conformance clients frameworks lowest newest bench screenshots

demo: $(READY)
	$(BIN)/thinktui demo

test: $(READY)
	$(BIN)/pytest -n 4 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

conformance: $(READY)
	$(BIN)/python -m tests.conformance

clients: $(READY)
	$(BIN)/python -m tests.agents.packages
	$(BIN)/pytest -n 2 tests/agents

frameworks: $(READY)
	$(BIN)/python -m tests.frameworks.environments
	unshare --net --map-root-user $(BIN)/pytest -n 2 tests/frameworks

# Users get the newest MCP SDK that pyproject.toml allows, so this is installed afresh each time.
newest:
	$(PYTHON) -m venv --clear $(NEWEST)
	$(NEWEST)/bin/python -m pip install --quiet --disable-pip-version-check -e . hypothesis pytest pytest-xdist
	$(NEWEST)/bin/pytest -n 2 tests/server/test_stdio.py tests/server/test_http.py tests/server/test_talking_back.py

lowest: $(LOWEST)/.ready
	$(LOWEST)/bin/pytest -n 2 $(MAIN_JOB)

bench: $(READY)
	$(BIN)/python -m tests.benchmarks

screenshots: $(READY)
	$(BIN)/python -m tests.screenshots

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "thinktui needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@

$(LOWEST)/.ready: pyproject.toml constraints.txt tests/lowest.py
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python tests/lowest.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/python -m pip install --quiet --disable-pip-version-check -c $(LOWEST)/constraints.txt -e . \
		hypothesis pytest pytest-xdist
	touch $@
