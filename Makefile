PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
NPM := $(BIN)/python -m scripts.npm
MODULES := node_modules/.package-lock.json

.PHONY: demo test scale lint bench generate dist installs

demo: $(READY) $(MODULES)
	$(BIN)/python -m examples.demo

test: lint tests/scanner/$(MODULES)
	$(NPM) test
	$(BIN)/pytest

scale: $(READY) $(MODULES)
	HARDWALL_QUEUE_EXECUTIONS=500 $(BIN)/pytest -sv tests/e2e/test_queue.py

lint: $(READY) $(MODULES)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(NPM) run lint

bench: $(READY) $(MODULES)
	$(BIN)/python -m benchmarks $(ONLY)

# Each step reads what the one before it wrote.
generate: $(READY)
	$(BIN)/python -m scripts.tables
	$(BIN)/python -m scripts.generate
	$(BIN)/hardwall build examples/support-team.yaml --force --out examples/support-team
	$(BIN)/hardwall build examples/guarded-team.yaml --force --out examples/guarded-team.json

# dist/ is where n8n expects the built nodes, so the packages go to build/.
dist: $(READY) $(MODULES)
	$(BIN)/python -m build --outdir build
	$(NPM) pack --pack-destination build

installs: $(READY) $(MODULES)
	$(BIN)/python -m scripts.installs $(PYTHON)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Hardwall needs Python 3.11 or later. Name one: make PYTHON=python3.13")'
	@echo "Installing the Python packages into .venv"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

# No install script is needed: they compile addons that the nodes do not use.
$(MODULES) tests/scanner/$(MODULES): %$(MODULES): %package-lock.json | $(READY)
	@echo "Installing the npm packages into $(@D)"
	$(NPM) ci --prefix ./$* --ignore-scripts --no-audit --no-fund
	@touch $@
