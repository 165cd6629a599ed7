# `sam build` runs this for each function. Lambda cannot write .pyc files, so they are made here.
build-%:
	cp -Rp omoide_functions start-runtime "$(ARTIFACTS_DIR)"
	python3.13 -m compileall -q -f --invalidation-mode unchecked-hash -d /var/task "$(ARTIFACTS_DIR)"
