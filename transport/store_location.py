"""Which folder a command uses as its store. The hook imports this, so it loads little."""

import os
from pathlib import Path

from transport.distribution import NAME


def default_store() -> Path:
    from platformdirs import user_data_path

    return user_data_path(NAME, appauthor=False)


def find_store(given: str | None) -> Path:
    """Returns the given folder, else ./logic_store if it exists, else the user's data folder. Raises ValueError."""
    if given == "":
        raise ValueError("it is empty. Give a folder.")
    if given is not None:
        store = Path(os.path.abspath(os.path.expanduser(given)))
    else:
        store = Path("logic_store").absolute() if Path("logic_store").is_dir() else default_store()
    if given and "$" in given and not store.exists():
        from logic_actors.projects import require_expanded

        require_expanded(given, "The store's path")
    if store.exists() and not store.is_dir():
        raise ValueError(f"{store} is a file. A store is a folder.")
    return store
