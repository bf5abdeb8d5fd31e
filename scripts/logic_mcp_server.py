#!/usr/bin/env python3
"""`logic-actors serve`, with ./logic_store as its default store: logic_mcp_server.py --host H --port P"""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__":
    os.environ["LOGIC_STORE"] = os.environ.get("LOGIC_STORE") or "logic_store"
    if not (find_spec("logic_actors") and find_spec("hypercorn")):
        # This Python lacks the project, so let the script that builds .venv take over.
        serve = Path(__file__).resolve().with_name("serve")
        os.execv(serve, [str(serve), *sys.argv[1:]])

    from transport.cli import main

    main(["serve", *sys.argv[1:]])
