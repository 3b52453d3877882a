PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: reproduce test smoke figures

# Overrides go in ARGS: make reproduce ARGS="repetitions=20"
reproduce: $(VENV)/.installed
	$(BIN)/cgope-reproduce $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

smoke: $(VENV)/.installed
	rm -rf outputs/smoke
	$(BIN)/cgope-reproduce n=200 repetitions=3 environment.truth_requests=32768 output_dir=outputs/smoke

figures: $(VENV)/.installed
	$(BIN)/python scripts/redraw.py results

$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cgope needs Python 3.11 or later: run make with PYTHON=python3.12, say")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(INSTALL) --editable '.[dev]'
	touch $@
