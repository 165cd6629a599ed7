"""The routes that serve the web page. Its many small files are put together into three.

Each request to a deployment is a function call, and a new AWS account may run only a few at once.
"""

import base64
import hashlib
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Template

from omoide.base.errors import NotFoundError
from omoide.base.text import digest
from omoide_functions.function import Function
from omoide_functions.web import Request, Response

handler = Function()
_SECONDS = 600  # how long a browser may go on opening the old page after an upgrade
_VERSIONED_SECONDS = 365 * 24 * 3600
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src '{style_hash}'; connect-src 'self'; img-src data:; "
    "manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types worker"
)
_FOLDER = Path(__file__).with_name("page").resolve()
_ICONS = {
    "icon_svg": ("icon.svg", "image/svg+xml"),
    "icon_192": ("icon-192.png", "image/png"),
    "icon_512": ("icon-512.png", "image/png"),
}
# The modules keep to these two forms: `import { a, b } from "./c.js";`, and `export` before a declaration.
_IMPORT = re.compile(r'^import (\{[^}]+\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|class|function\*?|async function\*?) (\w+))", re.MULTILINE)


@handler.route("GET", "/app", "open")
def get_page(request: Request) -> Response:
    headers = {
        "Content-Security-Policy": _POLICY.format(style_hash=page().style_hash),
        "Referrer-Policy": "no-referrer",
    }
    return Response(page().html, 200, "text/html", headers).cacheable(request, _SECONDS)


@handler.route("GET", "/app/{file}", "open")
def get_page_file(request: Request, file: str) -> Response:
    if file == "manifest.json":
        return Response(page().manifest, 200, "application/manifest+json").cacheable(request, _SECONDS)
    if file == "main.js":
        seconds = _VERSIONED_SECONDS if request.given.text("v") == page().version else 0
        return Response(page().script, 200, "text/javascript").cacheable(request, seconds)
    if file == "sw.js":  # whose scope is the page, beside its own folder
        worker = (_FOLDER / "worker.js").read_text("utf-8")
        return Response(worker, 200, "text/javascript", {"Service-Worker-Allowed": "../app"})
    raise NotFoundError("The page has no such file.")


@handler.route("POST", "/qr")
def post_qr(request: Request) -> dict[str, list[list[int]]]:
    import segno  # here, so that it costs the page's own cold start nothing

    code = segno.make_qr(request.given.text("text", 1000, required=True))
    return {"rows": [list(row) for row in code.matrix_iter()]}


@dataclass(frozen=True)
class Page:
    html: str
    script: str
    manifest: str
    version: str  # of the script, which is in its URL
    style_hash: str  # as a Content-Security-Policy names the style sheet in the HTML


@cache
def page() -> Page:
    script = _bundle(_FOLDER / "main.js")
    style = "".join(path.read_text("utf-8") for path in sorted(_FOLDER.glob("styles/*.css")))
    version = digest(script)
    values = {"style": style, "version": version} | {
        name: f"data:{kind};base64,{_base64((_FOLDER / 'icons' / file).read_bytes())}"
        for name, (file, kind) in _ICONS.items()
    }
    html, manifest = (
        Template((_FOLDER / name).read_text("utf-8")).substitute(values)
        for name in ("index.html", "manifest.json")
    )
    return Page(html, script, manifest, version, f"sha256-{_base64(hashlib.sha256(style.encode()).digest())}")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _bundle(entry: Path) -> str:
    """Return one script that runs each module once, in a scope of its own, after those that it imports."""
    blocks: dict[Path, str] = {}

    def add(path: Path) -> str:
        """Add a module, and return the expression for what it exports."""
        exported = f'modules["{path.relative_to(_FOLDER).as_posix()}"]'
        if path not in blocks:
            code = path.read_text("utf-8")
            code = _IMPORT.sub(
                lambda found: f"const {found[1]} = {add((path.parent / found[2]).resolve())};", code
            )
            names = ", ".join(name for _, name in _EXPORT.findall(code))
            declarations = _EXPORT.sub(r"\1", code)
            blocks[path] = f"{{\n{declarations}{exported} = {{ {names} }};\n}}\n"
        return exported

    add(entry)
    return "const modules = {};\n" + "".join(blocks.values())
