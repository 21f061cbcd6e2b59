PYTHON ?= python3
# Slicer 5.12 has Python 3.12 built in, so whatever needs Slicer's engine runs on that. pyenv hides it unless told.
SLICER_PYTHON ?= PYENV_VERSION=3.12 python3.12
BIN := .venv/bin
SLICER_BIN := .venv-slicer/bin
# uv stores once what the two environments have in common.
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python
# glibc is told to keep freed memory, since virtual machines are slow to hand it out again.
TESTING := MALLOC_TRIM_THRESHOLD_=600000000 MALLOC_MMAP_THRESHOLD_=64000000 OMP_NUM_THREADS=1

.PHONY: demo test test-library test-slicer lint accuracy bench screenshots

demo: .venv/.maxfac
	$(BIN)/maxfac demo -o demo

test: test-library test-slicer

test-library: .venv/.dev
	$(TESTING) $(BIN)/pytest --numprocesses 2 --dist loadfile Testing/library

test-slicer: .venv-slicer/.dev
	$(TESTING) $(SLICER_BIN)/pytest --numprocesses 2 --dist loadfile Testing/panel Testing/project

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

accuracy: .venv/.dev
	cd Testing && ../$(BIN)/python -m benchmarks.fibula_accuracy
	cd Testing && ../$(BIN)/python -m benchmarks.head_accuracy
	cd Testing && ../$(BIN)/python -m benchmarks.ecr_accuracy
	cd Testing && ../$(BIN)/python -m benchmarks.storage
	cd Testing && ../$(BIN)/python -m benchmarks.adaptation bone
	cd Testing && ../$(BIN)/python -m benchmarks.adaptation mandible

bench: .venv-slicer/.bench
	cd Testing && ../$(SLICER_BIN)/python -m benchmarks.speed $(OPTIONS)

screenshots: .venv-slicer/.dev
	cd Testing && ../$(SLICER_BIN)/python -m benchmarks.screenshots

.venv/.maxfac: pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet uv
	$(INSTALL) .venv --editable .
	touch $@

.venv/.dev: .venv/.maxfac
	$(INSTALL) .venv --editable '.[dev]'
	touch $@

.venv-slicer/.dev: .venv/.maxfac
	$(SLICER_PYTHON) -m venv --clear .venv-slicer
	$(INSTALL) .venv-slicer --editable '.[dev,panel]'
	touch $@

.venv-slicer/.bench: .venv-slicer/.dev
	$(INSTALL) .venv-slicer --no-deps dlsia==0.3.4  # its MS-D needs none of its 30 dependencies
	touch $@
