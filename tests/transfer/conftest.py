import json

import pytest


@pytest.fixture
def server(app, shell):
    """An installation that the `omoide` command reaches over HTTP."""
    shell.setenv("OMOIDE_URL", app.url)
    shell.setenv("OMOIDE_KEY", app.key)
    return app


@pytest.fixture
def load(omoide, server, tmp_path):
    """Save text, bytes or JSON under a name, and import that file."""

    def run(name, content, *options, status=0):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return omoide("import", tmp_path / name, *options, status=status)

    return run
