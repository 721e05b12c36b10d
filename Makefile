# Needs only make and Python 3.11 or 3.13: each target sets up the environment that it runs in.
#
#   make demo           bake and render the demo into build/demo
#   make test           run the tests; PYTEST_ARGS="-k orbit" is passed on
#   make lint           ruff, mypy and import-linter
#   make zip            build and validate the extension into dist/
#   make samples        make sample_scenes/ again
#   make bench          time bakes and the preview; CASES="object live" picks tables or cases
#   make walk-quality   measure how well walkers keep their feet planted
#   make window-test    try the zip in a real window; BLENDER=/path/to/blender picks which
#   make windows-test   run the command line's tests on Windows Python; needs wine and micromamba
#   make clean          remove the environments and all that was built
#
#   BPY=4.2, 4.5 or 5.2   the Blender to use; by default 4.5 on Python 3.11 and 5.2 on 3.13
#   PYTHON=/path/to/it    the Python to use; by default one is searched for

# Each has a dependency group in pyproject.toml.
BPY_VERSIONS := 4.2 4.5 5.2
PYTHON_FOR_4.2 := 3.11
PYTHON_FOR_4.5 := 3.11
PYTHON_FOR_5.2 := 3.13
ANY_PYTHON := 3.11 3.13

FIND_PYTHON := PYTHON="$(PYTHON)" sh tools/find_python.sh

ifndef BPY
BPY := $(shell python=$$($(FIND_PYTHON) $(ANY_PYTHON) 2>/dev/null) && \
	"$$python" -c 'import sys; print("5.2" if sys.version_info >= (3, 13) else "4.5")')
else ifeq ($(filter $(BPY),$(BPY_VERSIONS)),)
$(error BPY=$(BPY) is not one of: $(BPY_VERSIONS))
endif

VENV := .venv-bpy$(BPY)
READY := $(if $(BPY),$(VENV)/ready,no-python)
LINT := .venv-lint
WINDOWS := .venv-windows

.PHONY: demo test lint zip samples bench walk-quality window-test windows-test clean no-python

demo: $(READY)
	$(VENV)/bin/nebula demo -o build/demo

test: $(READY)
	$(VENV)/bin/python -m pytest $(PYTEST_ARGS)

lint: $(LINT)/installed
	$(LINT)/bin/ruff check .
	$(LINT)/bin/ruff format --check .
	$(LINT)/bin/mypy
	$(LINT)/bin/lint-imports

zip: $(READY)
	$(VENV)/bin/python tools/build_extension.py -o dist

# Blender 4.2 cannot open what 5.x saves.
samples: .venv-bpy4.2/ready
	.venv-bpy4.2/bin/python sample_scenes/make_samples.py

bench: $(READY)
	$(VENV)/bin/python benchmarks/bench.py $(CASES)

walk-quality: $(READY)
	$(VENV)/bin/python benchmarks/walk_quality.py

BLENDER ?= blender
WINDOW_TEST = $(VENV)/bin/python tools/window_test.py build/window-zip/*.zip --blender "$(BLENDER)"

window-test: $(READY)
	rm -rf build/window-zip
	$(VENV)/bin/python tools/build_extension.py -o build/window-zip
	$(WINDOW_TEST)
	$(WINDOW_TEST) --script tools/window/viewport.py
	$(WINDOW_TEST) --script tools/window/shot.py

# On Windows itself, run the same tests with pytest, as the README says.
windows-test: $(WINDOWS)/ready
	tools/wine_python.sh $(WINDOWS) -m pytest -p no:cacheprovider tests/cli $(PYTEST_ARGS)

clean:
	rm -rf build dist .venv-* .mypy_cache .pytest_cache .ruff_cache .import_linter_cache
	find . -name '.?*' -prune -o -name __pycache__ -prune -exec rm -rf {} +

no-python:
	@$(FIND_PYTHON) $(ANY_PYTHON)

# $(call install,PYTHON VERSIONS,PIP ARGUMENTS) makes the target's folder a new environment. The
# target is written last, so a set-up that failed half way starts again. `--group` needs pip 25.1.
define install
@python=$$($(FIND_PYTHON) $(1)) && echo "Setting up $(@D) with $$python" && \
	"$$python" -m venv --clear $(@D)
@$(@D)/bin/python -m pip install --quiet --disable-pip-version-check "pip>=25.1"
$(@D)/bin/python -m pip install --quiet --disable-pip-version-check $(2)
@touch $@
endef

$(LINT)/installed: pyproject.toml
	$(call install,$(ANY_PYTHON),--group lint)

$(WINDOWS)/installed: pyproject.toml
	$(call install,$(ANY_PYTHON),--group windows --target $(@D)/site \
		--platform win_amd64 --python-version 3.11 --only-binary :all:)

$(WINDOWS)/ready: $(WINDOWS)/installed
	@command -v wine >/dev/null || { echo "error: this needs Wine; on Debian: apt-get install wine wine64"; exit 1; }
	micromamba create -y -q -p $(abspath $(@D))/python --platform win-64 \
		--override-channels -c conda-forge python=3.11
	@touch $@

$(BPY_VERSIONS:%=.venv-bpy%/installed): .venv-bpy%/installed: pyproject.toml
	$(call install,$(PYTHON_FOR_$*),--group bpy-$* --editable ".[test]")

# A step of its own, so that a missing system library does not cost a second install.
$(BPY_VERSIONS:%=.venv-bpy%/ready): %/ready: %/installed
	@$*/bin/python tools/check_bpy.py
	@touch $@
