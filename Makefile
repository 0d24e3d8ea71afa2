# Each target sets up what it needs in .venv. Choose the interpreter with `make PYTHON=python3.12 ...`.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmarks validation docs clean

demo: .venv/has-base
	$(BIN)/onorbit run ets7

test: .venv/has-test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal $(TESTS)

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/has-test
	@status=0; for script in $(filter-out benchmarks/timing.py,$(wildcard benchmarks/*.py)); do \
		echo "== $$script"; $(BIN)/python $$script || status=1; done; exit $$status

validation: .venv/has-test
	$(BIN)/python -m validation.page

docs: .venv/has-base
	$(BIN)/python docs/write_keys.py

clean:
	rm -rf .venv .venv-rclpy .venv-basilisk .venv-drake .venv-exudyn .venv-brahe

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "onorbit needs Python 3.11 or later")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt \
		--editable '.$(if $(filter base,$*),,[$*])'
	@touch $@
