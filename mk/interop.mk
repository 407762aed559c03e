# Real programs against the views: llama.cpp, and the safetensors and gguf Python packages.
#
#   INTEROP_PREFIX   an environment whose bin/ has them; by default the one that `make
#                    interop-env` made, and failing that the PATH
#   MODELS           a folder of further models, each of which is loaded through the views

INTEROP_ENV := $(BUILD)/interop-env
INTEROP_PREFIX ?= $(wildcard $(INTEROP_ENV))
MICROMAMBA ?= micromamba

.PHONY: interop interop-env
interop: all ## run llama.cpp, safetensors and gguf on the views
	ZTFS=$(abspath $(BUILD)/ztfs) INTEROP_PREFIX='$(INTEROP_PREFIX)' MODELS='$(MODELS)' \
		$(PYTHON) -B -m pytest -o 'python_files=check_*.py' tests/interop $(PYTEST_FLAGS)

interop-env: ## install those programs under build/, with micromamba
	$(MICROMAMBA) create --yes --prefix $(abspath $(INTEROP_ENV)) --override-channels \
		--channel conda-forge 'llama.cpp=*=cpu*' gguf safetensors numpy
