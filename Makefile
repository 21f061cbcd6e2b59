PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint accuracy bench screenshots

demo: .venv/.dev
	$(BIN)/maxfac demo -o demo

# glibc is told to keep freed memory, since virtual machines are slow to hand it out again.
test: .venv/.dev
	MALLOC_TRIM_THRESHOLD_=600000000 MALLOC_MMAP_THRESHOLD_=64000000 \
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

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

bench: .venv/.bench
	cd Testing && ../$(BIN)/python -m benchmarks.speed $(OPTIONS)

screenshots: .venv/.dev
	cd Testing && ../$(BIN)/python -m benchmarks.screenshots

# torch goes first and alone, at the version that the figures in docs/ were measured with.
.venv/.dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet torch==2.13.0 --editable '.[dev]'
	touch $@

.venv/.bench: .venv/.dev
	$(BIN)/pip install --quiet --no-deps dlsia==0.3.4  # its MS-D needs none of its 30 dependencies
	touch $@
