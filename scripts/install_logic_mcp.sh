#!/bin/sh
# Connects the project in the current folder to a server: install_logic_mcp.sh SESSION [BASE_URL]
set -eu
script=$0
while [ -L "$script" ]; do
    target=$(readlink "$script")
    case $target in
        /*) script=$target ;;
        *) script=$(dirname "$script")/$target ;;
    esac
done
root=$(CDPATH='' cd -P "$(dirname "$script")/.." && pwd)
"$root/scripts/setup"
exec "$root/.venv/bin/logic-actors" install "$@"
