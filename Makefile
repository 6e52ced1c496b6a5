PYTHON ?= python3
VENV ?= .venv
PORT ?= 8000
BIN := $(VENV)/bin
CLIENT := ./clients/python

.PHONY: run test check constraints docs openapi generators

run: $(VENV)/.serving
	@echo
	@echo "When the model is ready, try this in another terminal, from this folder:"
	@echo
	@echo "  curl -s http://127.0.0.1:$(PORT)/v1/ask -F file=@examples/sales.csv -F 'question=What is the total revenue in the North region?'"
	@echo
	@exec $(BIN)/tablewright serve --port $(PORT)

test: $(VENV)/.developing
	$(BIN)/pytest $(TESTS)

check: $(VENV)/.tuning
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.developing
	$(BIN)/python -m tests.docs.reference

openapi: $(VENV)/.developing generators
	$(BIN)/python -m tests.openapi.update
	$(BIN)/python -m tests.docs.reference

generators: $(VENV)/generators/.installed

# Pins what the service and the client need, for every platform. UPGRADE=--upgrade moves to the newest versions.
constraints: $(VENV)/.developing
	$(BIN)/uv pip compile pyproject.toml $(CLIENT)/pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt $(UPGRADE)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Python 3.11 to 3.14 is needed: try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.serving: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

$(VENV)/.developing: pyproject.toml $(CLIENT)/pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]' --editable '$(CLIENT)[langchain,llamaindex]'
	@touch $@ $(VENV)/.serving

# Apart, because torch is large. Without it, the tests of training are skipped.
$(VENV)/.tuning: $(VENV)/.developing
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[finetune]'
	@touch $@

# The client generators and the check for breaks, which need Node.js. They have an environment of their own, as their pins differ from ours.
$(VENV)/generators/.installed: tests/openapi/clients/requirements.txt tests/openapi/clients/package.json
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	cp tests/openapi/clients/package.json $(@D)
	npm install --prefix $(@D) --silent --no-audit --no-fund --ignore-scripts
	@touch $@
