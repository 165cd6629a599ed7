"""Which model this machine uses: what the variables say, or else what `omoide setup` saved."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from platformdirs import user_data_path

from omoide.adapters.folder import FolderBlobs
from omoide.base.errors import SettingsError

_FILE = "model.json"
_SERVER = ("OPENAI_API_KEY", "OPENAI_BASE_URL")


def home() -> Path:
    return Path(os.environ.get("OMOIDE_HOME") or user_data_path("omoide", appauthor=False)).expanduser()


def variables() -> dict[str, str]:
    """Return the environment's variables, over the saved choice.

    Variables that name another server put all of the choice aside, so that no key goes to the wrong one.
    """
    given = {name: value for name, value in os.environ.items() if value.strip()}
    if any(name in given for name in (*_SERVER, "OMOIDE_URL")):
        return given
    saved = _saved()
    same_provider = given.get("OMOIDE_PROVIDER") in (None, saved.get("OMOIDE_PROVIDER"))
    return saved | given if same_provider else given


def is_unchosen() -> bool:
    return not variables().keys() & {*_SERVER, "OMOIDE_PROVIDER", "OMOIDE_URL"}


def needs_embedded_model() -> bool:
    chosen = variables()
    return is_unchosen() or (chosen.get("OMOIDE_PROVIDER") == "embedded" and "OMOIDE_URL" not in chosen)


def save(choice: Mapping[str, str]) -> Path:
    """Write the choice where only its owner can read it, and return the file."""
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    FolderBlobs(home()).put(_FILE, json.dumps(choice, indent=2).encode())
    return home() / _FILE


def _saved() -> dict[str, str]:
    path = home() / _FILE
    if not path.is_file():
        return {}
    try:
        return {name: str(value) for name, value in json.loads(path.read_bytes()).items()}
    except (ValueError, AttributeError):
        raise SettingsError(f"{path} is not a JSON object. Run `omoide setup` to write it again.") from None
