PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
# PyTorch's build: cpu, gpu, or auto, which looks for NVIDIA's driver.
TORCH ?= auto
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run deep media models test test-quick test-cluster lint lock FORCE

run: .venv/base  ## Run the synthetic demo.
	$(BIN)/snakemake --cores $(CORES) --quiet rules host

deep: .venv/deep  ## Add PyTorch and transformers, for the dinov2 and siglip spaces.

media: .venv/media  ## Add decoders for camera raw files and JPEG XL.

models: deep  ## Fetch and convert the default models now. A run fetches what it needs by itself.
	$(BIN)/python -m search_or_label.features.runtimes

test: .venv/dev .venv/media .venv/axe
	$(BIN)/pytest --numprocesses auto --dist loadfile

test-quick: .venv/dev  ## The tests that start no run, server or pretrained model, less the slowest.
	$(BIN)/pytest --numprocesses auto --dist loadfile tests/test_cache.py tests/test_documents.py \
		$(addprefix tests/,settings formats library labels models quality papers/kennedy papers/budget)

test-cluster: .venv/dev  ## Needs Slurm's programs; see docs/guide/large-collections.md.
	$(BIN)/pytest -m cluster

lint: .venv/dev  ## Needs npx, from Node.js, for the page's linter.
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint
	npx --yes @biomejs/biome@2.2.4 lint --error-on-warnings

lock: .venv/uv  ## Pin the dependencies again after a change to pyproject.toml.
	$(LOCK) pyproject.toml -o requirements/base.txt
	$(LOCK) pyproject.toml --extra media -c requirements/base.txt -o requirements/media.txt
	@# Which GPU libraries PyTorch needs depends on its build, so they are left to it.
	$(LOCK) pyproject.toml --extra deep -c requirements/base.txt -c requirements/deep.txt \
		| grep -vE '^(nvidia-|cuda-|triton)' > requirements/deep.new
	mv requirements/deep.new requirements/deep.txt
	$(LOCK) --group dev -c requirements/base.txt -c requirements/deep.txt -o requirements/dev.txt
	requirements/check_wheels.sh $(BIN)/uv

.venv/base: requirements/base.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement $<
	$(BIN)/pip install --quiet --no-deps --editable .
	@# Every job is a new process, which starts much faster from bytecode.
	$(BIN)/python -m compileall -q src
	touch $@

.venv/dev .venv/media: .venv/%: requirements/%.txt .venv/base
	$(BIN)/pip install --quiet --requirement $<
	touch $@

.venv/deep: requirements/deep.txt .venv/base $(if $(filter-out auto,$(TORCH)),FORCE) | .venv/uv
	requirements/cpu_torch.sh $(BIN) $(TORCH)
	$(BIN)/pip install --quiet --requirement $<
	touch $@

.venv/axe: | .venv/base  # Checks the page's accessibility. Without Node.js those tests skip.
	if command -v npm > /dev/null; then npm install --silent --prefix $@ axe-core@4.14.1; fi

.venv/uv: | .venv/base
	$(BIN)/pip install --quiet uv --constraint requirements/dev.txt
	touch $@
