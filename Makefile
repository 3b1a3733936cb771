PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test lint bench generate dist

demo: $(READY)
	$(BIN)/python -m examples.demo

test: lint
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m benchmarks $(ONLY)

# Each step reads what the one before it wrote.
generate: $(READY)
	$(BIN)/python -m scripts.tables
	$(BIN)/python -m scripts.paste
	$(BIN)/python -m examples.generate

dist: $(READY)
	$(BIN)/python -m build

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Hardwall needs Python 3.11 or later. Name one: make PYTHON=python3.13")'
	@echo "Installing the Python packages into .venv"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
