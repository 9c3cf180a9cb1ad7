# The first of these that is installed builds .venv, with Python and Quarto. Without one, PYTHON (3.12 or
# later) makes a plain venv, and raschreport fetches Quarto when it first renders.
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
PYTHON ?= $(shell command -v python3.13 || command -v python3.12 || command -v python3)
BIN := .venv/bin

.PHONY: install report examples test lint benchmark calibration

install: .venv/.installed

$(BIN)/python:
ifneq ($(and $(CONDA),$(filter Linux-aarch64,$(shell uname -s)-$(shell uname -m))),)
	@echo "conda-forge has no Quarto for Linux on ARM. Install it from https://quarto.org/docs/download."
	"$(CONDA)" create --yes --quiet --prefix "$(CURDIR)/.venv" --override-channels --channel conda-forge python=3.12 pip
else ifdef CONDA
	"$(CONDA)" env create --yes --quiet --prefix "$(CURDIR)/.venv" --file environment.yml
else
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 12) and "raschreport needs Python 3.12 or later, or micromamba, mamba or conda.")'
	"$(PYTHON)" -m venv .venv
endif

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	$(BIN)/python -m compileall -q src
	touch $@

report: install
	$(BIN)/raschreport demo --title "The PHQ-9 in NHANES 2017–2018" -o reports/phq9.html -o reports/phq9.pdf

# Renews the examples that are kept in git. Their last digits depend on the processor.
examples: report
	cp reports/phq9.pdf reports/example.pdf
	PATH="$(CURDIR)/$(BIN):$$PATH" jupyter-execute --inplace reports/*.ipynb

test: install
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: install
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/features.py

calibration: install
	$(BIN)/python benchmarks/calibration.py
