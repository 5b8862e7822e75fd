# Each target installs what it needs into .venv first. `make serve ARGS="--port 9000"` passes arguments on.
PYTHON ?= python3
VENV ?= .venv
ENGINES ?= .venv-engines
LOWEST ?= .venv-lowest
NEWEST ?= .venv-newest
LOWEST_PYTHON ?= 3.11
NEWEST_VERSION := 3.15
NEWEST_PYTHON ?= $(NEWEST)-python/bin/python
BIN := $(VENV)/bin
PLUGINS := $(patsubst %/pyproject.toml,%,$(wildcard plugins/*/pyproject.toml))
PROJECTS := pyproject.toml $(PLUGINS:%=%/pyproject.toml)
EDITABLE := --editable . $(PLUGINS:%=--editable %)

# The pinned lists are complete. With --no-deps, pip adds nothing to them, such as OpenVINO's telemetry.
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps
PIN := $(BIN)/uv pip compile --quiet --python-version 3.11 --no-header --no-annotate \
	--no-emit-package shapeinfer --no-emit-package openvino-telemetry $(PROJECTS)
PYTEST := pytest --numprocesses auto --maxprocesses 4 --dist loadfile
# The quick tests are the core's and the ONNX plugin's, without those that take long or need further tools.
SLOW := tests/docs tests/install tests/web tests/api/test_openapi.py \
	tests/api/test_event_loop.py tests/api/test_replicas.py tests/analysis/test_lineage.py \
	tests/analysis/test_real_models.py tests/dims/test_against_integers.py tests/engine/test_fast_paths.py \
	tests/test_threads.py plugins/onnx/tests/test_differential.py plugins/onnx/tests/models/test_chunks.py
QUICK := -m "not install" $(SLOW:%=--ignore %) tests plugins/onnx/tests

.PHONY: help install dev peers serve test test-lowest test-newest test-engines lint format docs surface pins

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

install: $(VENV)/.runtime ## Install shapeinfer and its plugins into .venv
dev: $(VENV)/.dev ## Add the development tools
peers: $(VENV)/.benchmark ## Add the tools that the benchmarks compare with

serve: install ## Start the service
	$(BIN)/shapeinfer serve $(ARGS)

test: dev ## Run the tests
	$(BIN)/$(PYTEST) $(ARGS)

test-lowest: $(LOWEST)/.lowest ## Run the quick tests with the lowest version of each dependency
	$(LOWEST)/bin/$(PYTEST) $(QUICK) plugins/tensorflow/tests/*/test_files.py $(ARGS)

test-newest: $(NEWEST)/.newest ## Run the quick tests on the newest Python: NEWEST_PYTHON, or else micromamba's
	$(NEWEST)/bin/$(PYTEST) $(QUICK) $(ARGS)

test-engines: $(ENGINES)/.engines ## Compare with real PyTorch, TensorFlow, Keras and LiteRT, in an environment of their own
	$(ENGINES)/bin/$(PYTEST) plugins/*/engine_tests $(ARGS)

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
	$(PIN) --universal --group dev --group benchmark --output-file requirements/benchmark.txt $(ARGS)
	$(PIN) --universal --group dev --constraints requirements/benchmark.txt --output-file requirements/dev.txt
	$(PIN) --universal --constraints requirements/dev.txt --output-file requirements/runtime.txt
	$(PIN) --resolution lowest-direct --no-deps --upgrade --output-file $(VENV)/floors.txt
	$(PIN) --group lowest --constraints $(VENV)/floors.txt --output-file requirements/lowest.txt $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo "Python 3.11 or later is needed; name it with PYTHON=..." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: requirements/runtime.txt $(PROJECTS) | $(BIN)/pip
	$(INSTALL) --requirement $<
	$(INSTALL) $(EDITABLE)
	@touch $@

$(VENV)/.dev $(VENV)/.benchmark: $(VENV)/.%: requirements/%.txt $(VENV)/.runtime
	$(INSTALL) --requirement $<
	@touch $@

# The frameworks bring their own dependencies, which differ by platform, so these are not pinned.
$(ENGINES)/.engines: requirements/engines.txt requirements/dev.txt $(PROJECTS)
	$(MAKE) dev VENV=$(ENGINES)
	$(ENGINES)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

$(LOWEST)/.lowest: requirements/lowest.txt $(PROJECTS) | $(VENV)/.dev
	$(BIN)/uv venv --quiet --clear --no-project --python $(LOWEST_PYTHON) $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --requirements $< $(EDITABLE)
	@touch $@

$(NEWEST)/.newest: requirements/dev.txt $(PROJECTS) | $(VENV)/.dev $(filter $(NEWEST)-python/%,$(NEWEST_PYTHON))
	$(BIN)/uv venv --quiet --clear --no-project --python $(NEWEST_PYTHON) $(NEWEST)
	$(BIN)/uv pip install --quiet --python $(NEWEST) --constraints $< --group quick-tests $(EDITABLE)
	@touch $@

$(NEWEST)-python/bin/python:
	@command -v micromamba >/dev/null \
		|| { echo "Name a Python $(NEWEST_VERSION) with NEWEST_PYTHON=..., or install micromamba" >&2; exit 1; }
	micromamba create --quiet --yes --prefix $(abspath $(NEWEST)-python) \
		--override-channels --channel conda-forge python=$(NEWEST_VERSION)
