"""How long `omoide ask --file` takes to refuse a bad file, and with how much memory, from start to exit."""

import os
import random
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

from tests.files.samples import JPEG, locked_pdf, pdf
from tests.standins.model import StandInModel

MB = 2**20
# It prints the peaks of the command and of the process that opens a PDF, added up, and their processor time.
MEASURED = """
import resource, sys
from omoide_clients.cli import main
main(sys.argv[1:])
both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
own = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print((own + both[1].ru_maxrss) // 1024, round(sum(each.ru_utime + each.ru_stime for each in both), 1))
"""


def packed(unit, times):
    packer = zlib.compressobj()
    return b"".join(packer.compress(unit) for _ in range(times)) + packer.flush()


def noise(megabytes):
    return random.Random(1).randbytes(megabytes * MB)


FILES = {
    "26 MB": lambda: noise(26),
    "25 MB of another kind": lambda: noise(25),
    "A JPEG of 24 MB, cut short": lambda: JPEG[:-2] + bytes(24 * MB),
    "A PDF cut short": lambda: pdf("A page.")[:200],
    "A locked PDF": locked_pdf,
    "501 pages": lambda: pdf(*["A page."] * 501),
    "A PDF that unpacks to 900 MB": lambda: pdf(packed(b" " * MB, 900), packed=True),
    "The same, padded to 25 MB": lambda: pdf(packed(b" " * MB, 900), noise(24), packed=True),
    "500 pages that are slow to draw": lambda: pdf(*[packed(b"q Q " * (MB // 4), 20)] * 500, packed=True),
}


def main():
    with tempfile.TemporaryDirectory() as folder, StandInModel() as model:
        variables = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        variables |= {"OMOIDE_HOME": f"{folder}/home", "OPENAI_BASE_URL": model.url}
        file = Path(folder, "file")
        print("| File | Seconds | Processor seconds | MB | Refusal |\n|---|---|---|---|---|")
        for name, make in FILES.items():
            file.write_bytes(make())
            start = time.monotonic()
            command = [sys.executable, "-c", MEASURED, "ask", "--file", file, "What is this?"]
            done = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)
            seconds, (memory, processor) = time.monotonic() - start, done.stdout.split()
            refusal = done.stderr.partition("file ")[2].strip()
            print(f"| {name} | {seconds:.1f} | {processor} | {memory} | {refusal} |")


if __name__ == "__main__":
    main()
