"""Serves the page and its assets. They hold no data, so a browser with no token gets them too, and can sign in."""

from pathlib import Path
from string import Template

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import Scope

from transport.access import Headers, Refused
from transport.console.api import PRIVATE

FOLDER = Path(__file__).parent
PAGES = ("/supervisor", "/supervisor/")
ASSETS = "/supervisor/assets/"
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)


def is_for_signing_in(scope: Scope, headers: Headers) -> bool:
    """Returns whether the request is a browser's for the page, or is for one of the page's assets."""
    is_page = scope["path"] in PAGES and b"text/html" in headers.get(b"accept", b"")
    return scope.get("method") == "GET" and (is_page or scope["path"].startswith(ASSETS))


def routes() -> list[BaseRoute]:
    template = Template((FOLDER / "page.html").read_text(encoding="utf-8"))
    assets = {file.name: file.read_bytes() for file in (FOLDER / "assets").iterdir() if file.suffix in MEDIA_TYPES}
    modules = sorted(name for name in assets if name.endswith(".js"))

    async def page(request: Request) -> Response:
        # Relative, so that a proxy may put the server under a prefix.
        folder = "./assets" if request.scope["path"].endswith("/") else "./supervisor/assets"
        preloads = "".join(f'<link rel="modulepreload" href="{folder}/{name}">' for name in modules)
        content, headers = template.substitute(assets=folder, preloads=preloads), {"Content-Security-Policy": POLICY}
        if request.state.grant is None:
            return HTMLResponse(content, 401, PRIVATE | headers | {"WWW-Authenticate": "Bearer"})
        return HTMLResponse(content, 200, PRIVATE | headers)

    async def asset(request: Request) -> Response:
        name = request.path_params["name"]
        if name not in assets:
            raise Refused(404, "asset_not_found", "The console has no such file.")
        return Response(assets[name], media_type=MEDIA_TYPES[Path(name).suffix], headers=PRIVATE)

    return [*(Route(path, page) for path in PAGES), Route(ASSETS + "{name:path}", asset)]
