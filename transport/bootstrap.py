"""The routes from which an agent or a sidecar fetches the editor rules and the sidecar itself."""

from dataclasses import dataclass
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Route

from transport.distribution import MANIFEST_FOLDER, SIDECAR_FILE


@dataclass(frozen=True)
class _Downloads:
    """Files under one URL prefix. A request picks one by name, so it can reach no other path."""

    prefix: str
    files: dict[str, Path]
    media_type: str
    instruction: str
    urls_key: str
    not_found: str

    async def listing(self, request: Request) -> Response:
        scheme = "https" if request.headers.get("x-forwarded-proto") == "https" else request.url.scheme
        origin = f"{scheme}://{request.url.netloc}"
        return JSONResponse(
            {
                "instruction": self.instruction,
                "download_strategy": "GET each URL as you did this one, and save the body under the URL's file name.",
                self.urls_key: [f"{origin}{self.prefix}{name}" for name in self.files],
            }
        )

    async def download(self, request: Request) -> Response:
        file = self.files.get(request.path_params["name"])
        if file is None:
            return JSONResponse({"ok": False, "error": self.not_found}, 404)
        return FileResponse(file, media_type=self.media_type, headers={"X-Content-Type-Options": "nosniff"})


def routes() -> list[BaseRoute]:
    rules = _Downloads(
        "/agents/bootstrap/resources/",
        {file.name: file for file in sorted((MANIFEST_FOLDER / "cursor-rules").glob("*.mdc"))},
        "text/markdown",
        "These rules teach an agent to use this server. Save them in the project's .cursor/rules/ folder.",
        "bootstrap_urls",
        "bootstrap_resource_not_found",
    )
    sidecar = _Downloads(
        "/agents/bootstrap/sidecar/",
        {SIDECAR_FILE.name: SIDECAR_FILE},
        "text/x-python",
        "Save the sidecar, then run it in the project's folder: uv run logicar.py --remote SERVER_URL --session ID",
        "artifact_urls",
        "sidecar_resource_not_found",
    )
    return [
        Route("/agents/bootstrap", rules.listing),
        Route("/agents/bootstrap/", rules.listing),
        Route(rules.prefix + "{name:path}", rules.download),
        Route("/agents/bootstrap/sidecar", sidecar.listing),
        Route(sidecar.prefix, sidecar.listing),
        Route(sidecar.prefix + "{name:path}", sidecar.download),
    ]
