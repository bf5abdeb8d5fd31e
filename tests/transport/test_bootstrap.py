import json
from urllib.parse import urlsplit

import pytest

from transport.distribution import MANIFEST_FOLDER, SIDECAR_FILE


def listing(server, path, **headers):
    status, body = server.request("GET", path, headers=headers)
    assert status == 200
    return json.loads(body)


def test_every_listed_file_downloads(server):
    urls = listing(server, "/agents/bootstrap")["bootstrap_urls"]
    urls += listing(server, "/agents/bootstrap/sidecar/")["artifact_urls"]
    files = [*sorted((MANIFEST_FOLDER / "cursor-rules").iterdir()), SIDECAR_FILE]
    assert len(files) == 7 and all(url.startswith(server.url) for url in urls)
    assert [server.request("GET", urlsplit(url).path) for url in urls] == [(200, file.read_bytes()) for file in files]


def test_urls_are_built_from_the_host_that_was_asked(server):
    found = listing(server, "/agents/bootstrap/sidecar", Host="localhost:4000")
    assert found["artifact_urls"] == ["http://localhost:4000/agents/bootstrap/sidecar/logicar.py"]


@pytest.mark.parametrize(
    ("path", "error"),
    [
        ("resources/absent.mdc", "bootstrap_resource_not_found"),
        ("resources/..%2Fmanifest.md", "bootstrap_resource_not_found"),
        ("sidecar/absent.py", "sidecar_resource_not_found"),
    ],
)
def test_nothing_else_is_served(server, path, error):
    status, body = server.request("GET", f"/agents/bootstrap/{path}")
    assert (status, json.loads(body)) == (404, {"ok": False, "error": error})
