PYTHON ?= $(if $(shell command -v python3.15),python3.15,python3)
HOST = 127.0.0.1
PORT ?= 8000
BIN = .venv/bin
PYTEST = $(BIN)/pytest --numprocesses auto
SYSTEM_MARKERS = system or browser or install or slow

# uv is several times faster than pip. Neither byte-compiles modules that may never be imported.
UV ?= $(shell command -v uv)
ifeq ($(UV),)
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile
else
INSTALL = "$(UV)" pip install --quiet --python $(BIN)/python
endif

# Without cached bytecode, every process would compile Django and SciPy again.
unexport PYTHONDONTWRITEBYTECODE

IS_SUPPORTED_PYTHON = sys.version_info >= (3, 15)
# Empty if .venv is missing, incomplete, made by an older Python or moved from another directory.
VENV_IS_USABLE := $(shell $(BIN)/python -I -c 'import os, sys, django, rmserver; \
	$(IS_SUPPORTED_PYTHON) and os.path.samefile(rmserver.__path__[0], "rmserver") and print("yes")' \
	2>/dev/null)

.PHONY: run test test-postgres test-system validation lint lock FORCE

run: .venv/has-service
	@exec $(BIN)/rmserver up --host $(HOST) --port $(PORT)

test: .venv/has-test
	$(PYTEST) --dist worksteal -m "not ($(SYSTEM_MARKERS))" $(ARGS)

test-postgres: .venv/has-test
	$(BIN)/python -m tests.support.servers $(PYTEST) --dist worksteal -m "database and not slow" $(ARGS)

test-system: .venv/has-test
	$(PYTEST) --dist loadfile --no-loadscope-reorder -m "$(SYSTEM_MARKERS)" $(ARGS)

validation: .venv/has-test
	$(BIN)/pytest -m reference --validation-page docs/validation.md

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: .venv/has-test
	$(BIN)/uv pip compile --quiet --universal --python-version 3.15 --no-annotate \
		--custom-compile-command "make lock" --output-file requirements.txt pyproject.toml $(ARGS)

# The database password that docker-compose.yml requires.
.env:
	@umask 077; $(PYTHON) -c 'import secrets; print("POSTGRES_PASSWORD=" + secrets.token_hex(24))' > $@

.venv/pyvenv.cfg: $(if $(VENV_IS_USABLE),,FORCE)
	@$(PYTHON) -c 'import sys; $(IS_SUPPORTED_PYTHON) or sys.exit("rmserver requires Python 3.15 or later; found " + sys.version.split()[0] + ". Set PYTHON, as in: make run PYTHON=/path/to/python3.15")'
	@echo "Installing into .venv. This takes up to a minute."
	@$(PYTHON) -m venv --clear .venv

.venv/has-%: .venv/pyvenv.cfg pyproject.toml requirements.txt
	@$(INSTALL) --constraint requirements.txt --editable ".$(filter-out [service],[$*])"
	@touch $@

.DELETE_ON_ERROR:
