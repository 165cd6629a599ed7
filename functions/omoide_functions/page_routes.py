"""The routes that serve the web page."""

from pathlib import Path

from omoide.base.errors import NotFoundError
from omoide_functions.function import Function
from omoide_functions.web import Request, Response

handler = Function()
_PAGE = Path(__file__).with_name("page")
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Referrer-Policy": "no-referrer",
}


@handler.route("GET", "/app", "open")
@handler.route("GET", "/app/{file}", "open")
def get_page(request: Request, file: str = "index.html") -> Response:
    for path in _PAGE.iterdir():  # the name in a request is only compared, and never becomes a path
        if path.name == file and path.suffix in _PAGE_TYPES:
            return Response(path.read_text("utf-8"), 200, _PAGE_TYPES[path.suffix], _PAGE_HEADERS)
    raise NotFoundError("The page has no such file.")
