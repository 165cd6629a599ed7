"""Build the Lambda layer in the given folder. `sam build` runs this, with the runtime's Python."""

import compileall
import gzip
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from py_compile import PycInvalidationMode
from typing import Any

HERE = Path(__file__).parent
SERVICES = {"bedrock-runtime", "dynamodb", "events", "s3", "scheduler", "ssm", "sts"}
# Of these large services, the adapters call only this much: see `Operation` in adapters/aws.py.
OPERATIONS = {
    "dynamodb": ("GetItem", "PutItem", "UpdateItem", "DeleteItem", "Query", "BatchGetItem"),
    "events": ("PutEvents",),
    "s3": ("GetObject", "PutObject", "DeleteObject", "ListObjectsV2"),
    "scheduler": ("CreateSchedule",),
    "ssm": ("GetParameter", "PutParameter", "DeleteParameter"),
}
_UNUSED_UTILITIES = "auth batch data_masking feature_flags idempotency kafka parser streaming validation"
# Each imports every module beside it, and one of those boto3. We import the few that we use by name.
EMPTIED = (
    "aws_lambda_powertools/__init__.py",
    "aws_lambda_powertools/utilities/data_classes/__init__.py",
    "aws_lambda_powertools/utilities/parameters/__init__.py",
)
UNUSED = (
    "bin",
    "apsw/tests",
    "apsw/sqlite_extra_binaries",
    "apsw/_unicode.*",
    "apsw/*.pyi",
    "aws_lambda_powertools/event_handler",
    *(f"aws_lambda_powertools/utilities/{name}" for name in _UNUSED_UTILITIES.split()),
    "boto3/examples",
    "cffi",  # cryptography needs only _cffi_backend
    "pypdfium2_cli",
    "botocore/data/*/*/examples-1.json",
)


def install(layer: Path) -> None:
    """An extension's file name holds its processor, so one layer carries both and fits either."""
    for processor in ("x86_64", "aarch64"):
        folder = layer.with_name(processor)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
        platforms = [f"--platform=manylinux{glibc}_{processor}" for glibc in ("_2_34", "_2_28", "2014")]
        binaries = ["--only-binary=:all:", "--no-binary=http_ece"]  # which is pure Python, and has no wheel
        wanted = [*binaries, f"--requirement={HERE / 'requirements.txt'}"]
        subprocess.run([*pip, *platforms, *wanted, f"--target={folder}"], check=True)
        _name_by_processor(folder, processor)
        shutil.copytree(folder, layer, dirs_exist_ok=True)
        shutil.rmtree(folder)
    shutil.copytree(HERE / "omoide", layer / "omoide", ignore=shutil.ignore_patterns("__pycache__"))


def _name_by_processor(folder: Path, processor: str) -> None:
    """Rename the binaries that have one name on every processor, or the last would overwrite the first."""
    suffix = f".cpython-{sys.version_info.major}{sys.version_info.minor}-{processor}-linux-gnu.so"
    for extension in list(folder.rglob("*.abi3.so")):
        extension.rename(extension.with_name(extension.name.replace(".abi3.so", suffix)))
    pdfium = folder / "pypdfium2_raw"
    (pdfium / "libpdfium.so").rename(pdfium / f"libpdfium-{processor}.so")
    before, after = (pdfium / "bindings.py").read_text("utf-8").split("name = 'pdfium',")
    (pdfium / "bindings.py").write_text(f"{before}name = 'pdfium-' + os.uname().machine,{after}", "utf-8")
    vec = folder / "sqlite_vec"
    (vec / processor).mkdir()
    (vec / "vec0.so").rename(vec / processor / "vec0.so")  # SQLite finds the entry point by the file's name
    before, after = (vec / "__init__.py").read_text("utf-8").split('"vec0")')
    (vec / "__init__.py").write_text(f'import os\n{before}os.uname().machine, "vec0"){after}', "utf-8")


def prune(layer: Path) -> None:
    data = layer / "botocore/data"
    unused = [path for pattern in UNUSED for path in layer.glob(pattern)]
    for path in unused + [path for path in data.iterdir() if path.is_dir() and path.name not in SERVICES]:
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    for name in EMPTIED:
        (layer / name).write_text("")
    # A cold start parses these whole, and most of their bytes are documentation.
    for packed in list(data.glob("*/*/service-2.json.gz")):
        model = json.loads(gzip.decompress(packed.read_bytes()), object_hook=_undocumented)
        if used := OPERATIONS.get(packed.parts[-3]):
            _keep_only(model, used)
        packed.with_suffix("").write_text(json.dumps(model))
        packed.unlink()
    _keep_only_our_endpoints(data / "endpoints.json")


def _keep_only_our_endpoints(file: Path) -> None:
    endpoints = json.loads(file.read_bytes())
    for partition in endpoints["partitions"]:
        partition["services"] = {
            name: each for name, each in partition["services"].items() if name in SERVICES
        }
    file.write_text(json.dumps(endpoints))


def _keep_only(model: dict[str, Any], operations: tuple[str, ...]) -> None:
    model["operations"] = {name: model["operations"][name] for name in operations}
    shapes, model["shapes"] = model["shapes"], {}
    while missing := set(re.findall(r'"shape": "(\w+)"', json.dumps(model))) - model["shapes"].keys():
        model["shapes"] |= {name: shapes[name] for name in sorted(missing)}


def _undocumented(node: dict[str, Any]) -> dict[str, Any]:
    return node | {"documentation": ""} if isinstance(node.get("documentation"), str) else node


def main(layer: Path) -> None:
    install(layer)
    prune(layer)
    # Lambda cannot write .pyc files, and a zip does not keep the times that they are usually checked by.
    if not compileall.compile_dir(
        layer, ddir="/opt/python", quiet=1, invalidation_mode=PycInvalidationMode.UNCHECKED_HASH
    ):
        sys.exit("The layer does not compile.")
    # Python reads only the .pyc, once it has seen that the source is there. The libraries' sources are 13 MB.
    for source in layer.rglob("*.py"):
        if not source.is_relative_to(layer / "omoide"):
            source.write_bytes(b"")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
