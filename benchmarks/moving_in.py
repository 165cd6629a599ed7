"""Peak memory of `omoide import` and `omoide export`, with the memory on this machine.

python -m benchmarks.moving_in 100000
"""

import argparse
import json
import os
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from benchmarks.talk import questions, replies

_MESSAGES_PER_CONVERSATION = 10
_SECONDS_APART = 600


def conversations(count):
    """Yield conversations in the shape of ChatGPT's, with that many messages in all."""
    texts, first = {"user": questions(1), "assistant": replies(2)}, time.time() - _SECONDS_APART * count
    for start in range(0, count, _MESSAGES_PER_CONVERSATION):
        mapping = {}
        for n in range(start, start + _MESSAGES_PER_CONVERSATION):
            role = "assistant" if n % 2 else "user"
            content = {"content_type": "text", "parts": [next(texts[role])]}
            message = {
                "author": {"role": role},
                "create_time": first + _SECONDS_APART * n,
                "content": content,
            }
            mapping[str(n)] = {"parent": str(n - 1) if mapping else None, "message": message}
        yield {"id": f"chat-{start}", "title": f"Chat {start}", "mapping": mapping}


def write_chatgpt_export(path, count):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w", force_zip64=True) as file,
    ):
        for n, conversation in enumerate(conversations(count)):
            file.write(("," if n else "[").encode() + json.dumps(conversation).encode())
        file.write(b"]")


def measure(label, home, *arguments):
    """Run the command, and print its peak memory and processor time. Linux counts the memory in KB."""
    variables = {"OMOIDE_HOME": str(home), "OPENAI_BASE_URL": "http://127.0.0.1:9/v1"}  # no model is called
    command = [sys.executable, "-m", "omoide_clients", *map(str, arguments)]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, used = os.wait4(os.posix_spawn(sys.executable, command, variables, file_actions=quiet), 0)
    if status:
        sys.exit(f"{label} failed.")
    print(f"{label}: {used.ru_maxrss // 1024} MB, {used.ru_utime + used.ru_stime:.0f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("messages", type=int)
    count = parser.parse_args().messages
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_chatgpt_export(folder / "chatgpt.zip", count)
        measure("Read ChatGPT's zip", folder / "a", "import", "--dry-run", folder / "chatgpt.zip")
        measure("Import it", folder / "a", "import", folder / "chatgpt.zip")
        measure("Export", folder / "a", "export", folder / "all.jsonl")
        measure("Import the export", folder / "b", "import", folder / "all.jsonl")


if __name__ == "__main__":
    main()
