# ztfs against the real programs that write and load models, at pinned versions.
#
#   INTEROP_PREFIX   an environment whose bin/ has them; by default one that is made under build/
#   MODELS           a folder of further models, each of which is loaded through the views
#   LLAMA            a pretrained llama to merge adapters into, instead of one with random weights,
#                    such as HuggingFaceTB/SmolLM2-135M-Instruct

INTEROP_ENV := $(abspath $(BUILD)/interop-env)
INTEROP_PREFIX ?= $(INTEROP_ENV)
MICROMAMBA ?= micromamba
CONDA_PACKAGES := python=3.12 pip numpy=2.5.4 'pytorch=2.13.0=cpu*' 'llama.cpp=9222=cpu*' \
	seaweedfs=4.18
# It gets an environment of its own, since it crashes on llama.cpp's copy of ggml.
OLLAMA := 'ollama=0.24.0=cpu*'

.PHONY: interop interop-env
interop: all test-tools $(if $(filter $(INTEROP_ENV),$(INTEROP_PREFIX)),interop-env) ## test with torch, transformers, llama.cpp and others
	ZTFS=$(abspath $(BUILD)/ztfs) INTEROP_PREFIX='$(INTEROP_PREFIX)' MODELS='$(MODELS)' \
		$(PYTHON) -B -m pytest -o 'python_files=check_*.py' --timeout=600 tests/interop $(PYTEST_FLAGS)

interop-env: $(INTEROP_ENV)/ready ## install those programs under build/, with micromamba

$(INTEROP_ENV)/ready: mk/interop.mk $(wildcard tests/interop/requirements*.txt)
	$(MICROMAMBA) create --quiet --yes --prefix $(@D) --override-channels --channel conda-forge \
		$(CONDA_PACKAGES)
	$(MICROMAMBA) create --quiet --yes --prefix $(@D)/ollama --override-channels \
		--channel conda-forge $(OLLAMA)
	$(@D)/bin/pip install --quiet --root-user-action=ignore -r tests/interop/requirements.txt
	$(@D)/bin/pip install --quiet --root-user-action=ignore --no-deps --no-build-isolation \
		--upgrade --target $(@D)/packers -r tests/interop/requirements-packers.txt
	touch $@
