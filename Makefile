# Each target installs what it needs into .venv first. `make serve ARGS="--port 9000"` passes arguments on.
PYTHON ?= python3
VENV ?= .venv
ENGINES ?= .venv-engines
BIN := $(VENV)/bin
PLUGINS := $(patsubst %/pyproject.toml,%,$(wildcard plugins/*/pyproject.toml))
PROJECTS := pyproject.toml $(PLUGINS:%=%/pyproject.toml)

# The pinned lists are complete. With --no-deps, pip adds nothing to them, such as OpenVINO's telemetry.
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps
PIN := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
	--no-emit-package shapeinfer --no-emit-package openvino-telemetry $(PROJECTS)

.PHONY: help install dev peers serve test test-engines lint format docs surface pins

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

install: $(VENV)/.runtime ## Install shapeinfer and its plugins into .venv
dev: $(VENV)/.dev ## Add the development tools
peers: $(VENV)/.benchmark ## Add the tools that the benchmarks compare with

serve: install ## Start the service
	$(BIN)/shapeinfer serve $(ARGS)

test: dev ## Run the tests
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

test-engines: $(ENGINES)/.engines ## Compare with real PyTorch, TensorFlow, Keras and LiteRT, in an environment of their own
	$(ENGINES)/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile plugins/*/engine_tests $(ARGS)

lint: dev ## Check style, types and the import rules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: dev ## Format the code, and fix what ruff can fix
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

docs: install ## Write docs/types/ from the registry, and docs/kit.md from the docstrings
	$(BIN)/python tools/kit_reference.py
	$(BIN)/python tools/type_reference.py

surface: install ## Write the listing of public names, routes and flags
	$(BIN)/python tools/public_surface.py

pins: dev ## Write requirements/ from pyproject.toml; ARGS=--upgrade takes newer versions
	$(PIN) --group dev --group benchmark --output-file requirements/benchmark.txt $(ARGS)
	$(PIN) --group dev --constraints requirements/benchmark.txt --output-file requirements/dev.txt
	$(PIN) --constraints requirements/dev.txt --output-file requirements/runtime.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo "Python 3.11 or later is needed; name it with PYTHON=..." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: requirements/runtime.txt $(PROJECTS) | $(BIN)/pip
	$(INSTALL) --requirement $<
	$(INSTALL) --editable . $(PLUGINS:%=--editable %)
	@touch $@

$(VENV)/.dev $(VENV)/.benchmark: $(VENV)/.%: requirements/%.txt $(VENV)/.runtime
	$(INSTALL) --requirement $<
	@touch $@

# The frameworks bring their own dependencies, which differ by platform, so these are not pinned.
$(ENGINES)/.engines: requirements/engines.txt requirements/dev.txt $(PROJECTS)
	$(MAKE) dev VENV=$(ENGINES)
	$(ENGINES)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@
