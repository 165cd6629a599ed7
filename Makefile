# Each target installs what it needs, in .venv and .tools, and nothing outside them.
PYTHON := .venv/bin/python
PINS := -c layers/core/requirements.txt -c constraints/dev.txt
STACK_TOOLS := $(foreach tool,aws-sam-cli ministack awslambdaric,.tools/$(tool)/installed)
SAM_PATH := PATH="$(CURDIR)/.tools/aws-sam-cli/bin:$$PATH"
# Other people's programs get a network with loopback alone, which takes Linux.
ON_LOOPBACK := unshare --net --map-root-user sh -c 'ip link set lo up && "$$@"' sh
export SAM_CLI_TELEMETRY := 0

.DELETE_ON_ERROR:
.PHONY: chat test test-stack test-coding-tools test-open-webui tools deploy local bench

chat: .venv/installed
	@$(PYTHON) -m omoide_clients.embedded_install
	@.venv/bin/omoide chat $(ARGS)

test: .venv/installed-dev
	.venv/bin/ruff format --check
	.venv/bin/ruff check
	.venv/bin/mypy
	.venv/bin/lint-imports
	scripts/check-page
	.venv/bin/pytest -n 2 $(ARGS)

test-stack: tools
	$(PYTHON) -m pytest tests/stack --override-ini addopts= $(ARGS)

test-coding-tools: .venv/installed-dev
	npm install --silent --prefix .tools/coding @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4
	$(ON_LOOPBACK) $(PYTHON) -m pytest tests/outside/test_coding_tools_themselves.py

test-open-webui: .venv/installed-dev
	python=$$(scripts/find-python 11 12) && "$$python" -m venv .tools/open-webui
	.tools/open-webui/bin/pip install --quiet torch==2.13.0 open-webui==0.12.4
	$(ON_LOOPBACK) $(PYTHON) -m pytest tests/outside/test_open_webui.py

tools: .venv/installed-dev $(STACK_TOOLS) .tools/checkov/installed

deploy: .venv/installed-deploy .tools/aws-sam-cli/installed
	@$(SAM_PATH) $(PYTHON) -m scripts.deploy $(ARGS)

local: .venv/installed-dev .tools/aws-sam-cli/installed
	$(SAM_PATH) sam build --cached
	@$(PYTHON) -m scripts.sandbox $(ARGS)

bench: .venv/installed-dev $(STACK_TOOLS)
	$(PYTHON) -m benchmarks.speed $(ARGS)

$(PYTHON):
	python=$$(scripts/find-python 11) && "$$python" -m venv .venv

.venv/installed: pyproject.toml layers/core/requirements.txt constraints/dev.txt | $(PYTHON)
	$(PYTHON) -m pip install --quiet --no-compile $(PINS) -e .
	@touch $@

.venv/installed-dev: pyproject.toml layers/core/requirements.txt constraints/dev.txt | $(PYTHON)
	$(PYTHON) -m pip install --quiet --no-compile $(PINS) -e ".[dev]"
	@touch $@ .venv/installed

.venv/installed-deploy: .venv/installed
	$(PYTHON) -m pip install --quiet --no-compile $(PINS) "botocore[crt]"  # reads what `aws login` stores
	@touch $@

# The tools need different versions of boto3, so each has its own venv, on the Python of the functions.
.tools/%/installed: constraints/%.txt
	python=$$(scripts/find-python 13 13) && "$$python" -m venv --clear .tools/$*
	.tools/$*/bin/python -m pip install --quiet --no-compile -r $<
	@touch $@
