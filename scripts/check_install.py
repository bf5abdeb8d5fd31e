"""Installs the last commit outside the checkout, from a wheel and from a git URL, and checks that each serves in full.

.venv/bin/python scripts/check_install.py
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from driver import Server

ROOT = Path(__file__).resolve().parent.parent
UV = shutil.which("uv") or ROOT / ".uv/bin/uv"


def run(*command: object, cwd: Path) -> None:
    subprocess.run([str(part) for part in command], cwd=cwd, check=True)


def install(source: object, folder: Path) -> Path:
    folder.mkdir()
    run(UV, "venv", "--quiet", "--python", sys.executable, "venv", cwd=folder)
    constraints = ROOT / "requirements.lock"
    run(UV, "pip", "install", "--quiet", "--python", "venv", "--constraints", constraints, source, cwd=folder)
    return folder / "venv/bin/logic-actors"


def check(program: Path, store: Path, clone: Path) -> None:
    server = Server(store, command=[str(program), "serve"])

    def get(path: str) -> bytes:
        status, body = server.request("GET", path.removeprefix(server.url))
        assert status == 200 and body, (path, status)
        return body

    try:
        session = server.session()
        assert len(session.tools()) == 33
        session.rules(cap="retries <= 2")
        assert session.ok("logic_check", hypothesis={"facts": {"retries": 3}})["baseline"]["unsat_core"] == ["cap"]
        remembered = session.ok("remember", text="Deploys need approval")["id"]
        assert session.ok("recall", query="deploy")["ids"] == [remembered]
        for resource in session.rpc("resources/list")["resources"]:
            assert session.rpc("resources/read", {"uri": resource["uri"]})["contents"][0]["text"]
        assert all(map(get, json.loads(get("/agents/bootstrap"))["bootstrap_urls"]))
        assert get("/agents/bootstrap/sidecar/logicar.py") == (clone / "sidecar/logicar.py").read_bytes()
        assets = re.findall(r'"\.(/supervisor/assets/[^"]+)"', get("/supervisor").decode())
        assert assets and all(map(get, assets))
    finally:
        exit_code = server.stop()
    assert exit_code == 0


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run("git", "clone", "--quiet", ROOT, "clone", cwd=scratch)
        run(UV, "build", "--quiet", "--wheel", "--out-dir", "dist", "clone", cwd=scratch)
        [wheel] = scratch.glob("dist/*.whl")
        for kind, source in {"wheel": wheel, "git": f"git+{(scratch / 'clone').as_uri()}"}.items():
            check(install(source, scratch / kind), scratch / kind / "store", scratch / "clone")
            print(f"ok  {kind}: tools, solver, memory, manifest, bootstrap files, sidecar and console")


if __name__ == "__main__":
    main()
