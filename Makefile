PYTHON ?= $(shell command -v python3 || echo python)

.PHONY: run test study lab lint env gpu oldest
run test study lab lint env gpu oldest:
	@$(PYTHON) tasks.py $@ $(ARGS)
