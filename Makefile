PYTHON ?= python3
BIN := .venv/bin

.PHONY: run demo test test-clients generate clean

run: .venv/installed ## Check and build the example registry
	$(BIN)/toolcrib $(if $(wildcard .git),check,validate)
	$(BIN)/toolcrib build

demo: .venv/installed-live ## Show the gateway at work, on loopback
	$(BIN)/python demo/run.py

test: .venv/installed-dev ## Run every check
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto

test-clients: .venv/installed-dev ## Install Claude Code, Codex and Gemini CLI, and run them on our configuration
	bash .ci/clients

generate: .venv/installed-dev ## Rewrite schemas/ and the generated docs
	$(BIN)/python -m scripts.generate

clean:
	rm -rf .venv dist

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-live: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[live]'
	@touch $@ .venv/installed

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev,live]'
	@touch $@ .venv/installed .venv/installed-live
