# `sam build` runs this for each function. Lambda cannot write .pyc files, so they are made here.
# Lambda runs as another user, so the modes must not depend on the umask.
build-%:
	cp -Rp omoide_functions start-runtime "$(ARTIFACTS_DIR)"
	python3.13 -m compileall -q -f --invalidation-mode unchecked-hash -d /var/task "$(ARTIFACTS_DIR)"
	chmod -R a+rX "$(ARTIFACTS_DIR)"
	chmod 0755 "$(ARTIFACTS_DIR)/start-runtime"
