PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint wheel bench validity chat harnesses docs

demo: .venv/.base
	$(BIN)/goldbench run examples/demo.toml

# Two workers that each start a pool of BLAS threads only get in each other's way.
# Ordered by their number of tests, the slowest files would start last.
test: export OPENBLAS_NUM_THREADS = 1
test: .venv/.test
	$(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: .venv/.test
	$(BIN)/python -m pip install --quiet --group lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel:
	$(PYTHON) tests/check_wheel.py

bench: .venv/.test
	$(BIN)/python -m pip install --quiet --group bench
	$(BIN)/python -m pip install --quiet --no-deps sliceline ssepy
	$(BIN)/python -m benchmarks

validity: .venv/.base
	$(BIN)/python -m pip install --quiet --group validity
	$(BIN)/python -m benchmarks.validity $(FLAGS)

# The server has an environment of its own, since torch is large.
chat: .venv/.base
	$(PYTHON) -m venv build/serve
	build/serve/$(notdir $(BIN))/python -m pip install --quiet torch "transformers[serving]"
	$(BIN)/python tests/check_chat_server.py build/serve/$(notdir $(BIN))/transformers

harnesses: .venv/.base
	$(PYTHON) -m venv build/harnesses
	build/harnesses/$(notdir $(BIN))/python -m pip install --quiet inspect-ai lm-eval
	$(BIN)/python tests/check_harnesses.py build/harnesses/$(notdir $(BIN))/python

docs: .venv/.base
	$(BIN)/python docs/write_metrics.py
	$(BIN)/python docs/write_findings.py

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.test: .venv/.base
	$(BIN)/python -m pip install --quiet --editable ".[dask,mlflow]" --group test
	touch $@
