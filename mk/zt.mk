# The .zt conformance corpus, and what the .zt suite intercepts.

$(BUILD)/tests/unit/test_zt: WRAP := xxh3_of

.PHONY: conformance
conformance: ## write the .zt conformance files to build/conformance, and update their verdicts
	$(PYTHON) -B conformance/generate.py $(BUILD)/conformance
	cp $(BUILD)/conformance/verdicts.tsv conformance/
