"""The routes that serve the web page, and draw its QR codes."""

from omoide.base.errors import NotFoundError
from omoide_functions.function import Function
from omoide_functions.page_files import page
from omoide_functions.web import Request, Response

handler = Function()
_SECONDS = 600  # how long a browser may go on opening the old page after an upgrade
_VERSIONED_SECONDS = 365 * 24 * 3600
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src '{style_hash}'; connect-src 'self'; img-src data:; "
    "manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)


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
    raise NotFoundError("The page has no such file.")


@handler.route("POST", "/qr")
def post_qr(request: Request) -> dict[str, list[list[int]]]:
    import segno  # here, so that it costs the page's own cold start nothing

    code = segno.make_qr(request.given.text("text", 1000, required=True))
    return {"rows": [list(row) for row in code.matrix_iter()]}
