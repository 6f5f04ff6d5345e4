# Every target sets up what it needs, in .venvs/.
PYTHON ?= python3
# $(call in,ENVIRONMENT) is that environment's Python, made first if need be.
in = python=$$($(PYTHON) tools/environment.py $(1)) && "$$python"

.PHONY: help demo test test-core test-blender test-4.5 test-5.2 test-window test-windows test-install lint package bench validate goal-table directing kukasim samples library

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: ## Bake the street through the installed extension; a .blend and a video go to build/demo/
	@$(call in,blender) tools/demo.py

test: test-core test-blender ## Run all tests that need no window

test-core: ## Test the simulation, without Blender
	@$(call in,core) -m pytest tests/core

test-blender: test-4.5 test-5.2 ## Test the add-on on bpy 4.5 and 5.2

# Side by side, these yield to the core's suite, which is the longest. All three then end together.
test-4.5 test-5.2: test-%:
	@python=$$($(PYTHON) tools/environment.py $*) && nice -n 2 "$$python" -m pytest tests/blender

test-window: ## Click through a real Blender window (Linux, as root); screenshots go to build/window/
	@$(call in,blender) -m pytest tests/window

test-windows: ## Test the Windows zip under Wine (Linux); ARGS="..." goes to pytest
	@$(call in,blender) tools/windows.py $(ARGS)

test-install: ## Install from a wheel and from a git URL into fresh environments, and run both commands
	@$(call in,core) -m pytest tests/install

lint: ## Run ruff on everything and mypy on the source
	@$(call in,lint) -m ruff check .
	@$(call in,lint) -m ruff format --check .
	@$(call in,lint) tools/type_check.py

package: ## Build the extension's zips in dist/
	@$(call in,blender) tools/package.py

bench: ## Measure speed and memory against peers
	@$(PYTHON) tools/environment.py validate >/dev/null
	@$(call in,bench) benchmarks/run.py

validate: ## Hold the pedestrian to measured people, beside JuPedSim; plots go to docs/images/
	@$(call in,validate) benchmarks/validate.py

goal-table: ## Reproduce the goal-rule paper's Table 1, over 20 seeds
	@$(call in,core) benchmarks/goal_table.py

directing: ## Give the Director three problems, ten times each, beside random search
	@$(call in,core) benchmarks/directing.py

kukasim: ## Redraw the ALVW paper's figures from the kitchen, and check its claims; plots go to docs/images/
	@$(call in,validate) benchmarks/kukasim.py

samples: ## Rebuild sample_blends/*.blend from their scene files
	@$(call in,4.5) sample_blends/build.py

library: ## Rebuild the built-in clip library and its contact sheet
	@$(call in,blender) sample_blends/build_library.py
