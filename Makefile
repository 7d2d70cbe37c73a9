PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs benchmark system

demo: .venv/installed
	$(BIN)/gatekeeper demo

test: lint
	@sh scripts/system-packages.sh test
	$(BIN)/pytest --quiet --numprocesses=auto --dist=worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs: .venv/installed
	$(BIN)/python scripts/command_reference.py > docs/commands.md

benchmark: .venv/installed-dev
	$(BIN)/python -m compileall -q gatekeeper plugins
	$(BIN)/python -m benchmarks $(ONLY)

system:
	@sh scripts/system-packages.sh

$(BIN)/pip: | system
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | system $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@$(BIN)/python -m compileall -q gatekeeper plugins
	@touch $@

.venv/installed-dev: pyproject.toml | system $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev,vae,dp,databases,umap,dask]'
	@$(BIN)/python -m compileall -q gatekeeper plugins
	@touch $@ .venv/installed
