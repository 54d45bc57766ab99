PYTHON ?= $(shell command -v python3 || echo python)

.PHONY: run test study lab lint env
run test study lab lint env:
	@$(PYTHON) tasks.py $@ $(ARGS)
