PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest
# One thread for each worker, and no compiling of the source again for each command that a test starts.
FOR_TESTS := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=

.PHONY: demo docs spark test test-firefox test-lowest lint

demo: .venv/base-installed
	$(BIN)/tiebreak demo --race

# Fails on a broken link.
docs: .venv/dev-installed
	$(BIN)/python scripts/reference.py
	$(BIN)/mkdocs build

test: .venv/dev-installed
	$(FOR_TESTS) $(BIN)/pytest -n auto --dist loadfile

# Large, so `make test` skips Spark's tests until this has run.
spark: .venv/dev-installed
	$(BIN)/pip install --quiet --editable ".[spark]"

test-firefox: .venv/dev-installed
	TEST_BROWSER=firefox $(FOR_TESTS) $(BIN)/pytest tests/web/test_browser*.py

test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/python -c "import importlib.util as u; assert not u.find_spec('pandas'), 'pandas must stay optional'"
	$(FOR_TESTS) $(LOWEST)/bin/pytest --disable-warnings \
		tests/test_end_to_end.py tests/models/test_embeddings.py tests/papers/test_classes.py \
		tests/databases/test_commands.py

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev,embed]"
	touch $@

# The oldest wheel that pyproject.toml allows of each dependency. uv does not read pip's settings:
# behind a mirror, set UV_DEFAULT_INDEX.
$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet hypothesis pytest uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: \
		--editable ".[duckdb,embed,postgres]"
	touch $@
