# Each target sets up what it needs in .venv. `make exp` leaves out PyTorch, which generating never uses.
PYTHON ?= python3
BIN := .venv/bin
# PyG and pytorch-optimizer are left out too. The second would bring PyTorch along.
WITHOUT_TORCH := import importlib.metadata as m; print(*(r for r in m.requires("expgen") if "extra" not in r and "torch" not in r), sep="\n")
# Or glibc hands every large array back to the system, and pays for its pages again.
KEEP_FREED_MEMORY := MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=268435456

.PHONY: exp install test lint bench

exp: .venv/installed-core
	$(BIN)/expgen make-exp --pairs 600

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/python -m compileall -q expgen  # once, for the many subprocesses
	$(KEEP_FREED_MEMORY) $(BIN)/python -m pytest -n 2 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/installed-dev
	$(BIN)/python benchmarks/run.py

.venv/installed-core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	$(BIN)/python -c '$(WITHOUT_TORCH)' > .venv/core.txt
	$(BIN)/python -m pip install --quiet --no-warn-conflicts --requirement .venv/core.txt
	touch $@

.venv/installed: .venv/installed-core
	$(BIN)/python -m pip show --quiet torch 2>/dev/null || $(BIN)/python -m pip install --quiet torch==2.13.0
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
