PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
READY = $(VENV)/.installed

.PHONY: book test lab bench install cpu-torch

# Options go through ARGS: make book ARGS="--profile quick"
book: $(READY)
	$(BIN)/anomalybook build $(ARGS)

test: export ANOMALYBOOK_OFFLINE = 1
test: export OMP_NUM_THREADS = 1
test: export OPENBLAS_NUM_THREADS = 1
test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n auto --dist loadfile --no-loadscope-reorder \
		--nbval-lax --nbval-current-env tests src notebooks

# JupyterLab serves only what lies below its folder, and the notebooks link to the manual.
lab: export PYTHONPATH := $(CURDIR)$(if $(PYTHONPATH),:$(PYTHONPATH))
lab: $(READY)
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks

bench: $(READY)
	$(BIN)/python benchmarks/run.py $(ARGS)

install: $(READY)

# On Linux, pip's own choice of torch brings gigabytes of CUDA libraries that nothing here uses.
cpu-torch:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --python $(BIN)/python --torch-backend cpu \
		--constraints requirements.txt torch

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@
