"""Serves the page and its assets.

A browser cannot add a header to the requests for these, and a cookie would reach every port of the host. So the
token that opened the page is written into each asset's URL, and an import map does the same for the modules' imports.
"""

import base64
import hashlib
import json
import re
from pathlib import Path
from string import Template
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Route

from transport.access import Refused
from transport.console.api import PRIVATE

FOLDER = Path(__file__).parent
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
POLICY = (
    "default-src 'none'; script-src 'self' 'sha256-{digest}'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)


def routes() -> list[BaseRoute]:
    template = Template((FOLDER / "page.html").read_text(encoding="utf-8"))
    assets = {file.name: file.read_bytes() for file in (FOLDER / "assets").iterdir() if file.suffix in MEDIA_TYPES}

    async def page(request: Request) -> Response:
        # Relative, so that a proxy may put the server under a prefix.
        folder = "./assets" if request.scope["path"].endswith("/") else "./supervisor/assets"
        token = re.search(rb"(?:^|&)token=([^&]+)", request.scope["query_string"])
        query = f"?token={quote(token[1], safe='%+')}" if token else ""
        modules = [f"{folder}/{name}" for name in sorted(assets) if name.endswith(".js")]
        import_map = json.dumps({"imports": {module: module + query for module in modules}})
        digest = base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode()
        return HTMLResponse(
            template.substitute(assets=folder, query=query, import_map=import_map),
            headers={**PRIVATE, "Content-Security-Policy": POLICY.format(digest=digest)},
        )

    async def asset(request: Request) -> Response:
        name = request.path_params["name"]
        if name not in assets:
            raise Refused(404, "asset_not_found", "The console has no such file.")
        return Response(assets[name], media_type=MEDIA_TYPES[Path(name).suffix], headers=PRIVATE)

    return [Route("/supervisor", page), Route("/supervisor/", page), Route("/supervisor/assets/{name:path}", asset)]
