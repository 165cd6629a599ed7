"""A small installation, and its export, as the last release of format 1 stored them. Never regenerate it."""

import json
from functools import partial
from pathlib import Path

from tests.journal import released

STORE = json.loads(Path(__file__).with_name("store.json").read_text("utf-8"))
EXPORT = Path(__file__).with_name("export.jsonl")

install = partial(released.install, STORE)
