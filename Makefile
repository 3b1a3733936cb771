PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
NPM := $(BIN)/python -m scripts.npm
MODULES := node_modules/.package-lock.json

.PHONY: demo test test-n8n test-quick scale lint bench eval generate dist installs

demo: $(READY) $(MODULES)
	$(BIN)/python -m examples.demo

# The tests in n8n spend much of their time waiting, so the others run beside them.
test: lint tests/scanner/$(MODULES)
	$(MAKE) --jobs=2 --keep-going test-n8n test-quick

test-n8n: $(READY) $(MODULES)
	$(BIN)/pytest -m e2e

test-quick: $(READY) $(MODULES) tests/scanner/$(MODULES)
	$(NPM) test
	$(BIN)/pytest -m "not e2e"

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

# make eval URL=http://127.0.0.1:8080/v1 MODEL=name OPTIONS='{"temperature": 0}'
eval: $(READY) $(MODULES)
	$(BIN)/python -m evals --url '$(URL)' --model '$(MODEL)' --options '$(or $(OPTIONS),{})'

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
