"""`.repositories.json`: the project of each clone that has used the store. It is replaced whole, under a lock."""

import json
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path

from logic_actors.limits import Limits
from logic_actors.store.disk import Disk, StoreError, store_error

REGISTRY_FILE = ".repositories.json"
_FORMAT = 1


@dataclass(frozen=True, slots=True)
class Clone:
    project: str
    path: str
    stamp: str
    first_commit: str
    origin: str


@dataclass(frozen=True, slots=True)
class Registry:
    clones: Sequence[Clone]
    inherited: Sequence[str]
    """The keys of the projects and sessions that are older than the registry. A folder of that name keeps it."""

    def at(self, path: str) -> Clone | None:
        return next((clone for clone in self.clones if clone.path == path), None)


def read_registry(store: Path) -> Registry | None:
    """Return None if no repository has used the store."""
    file = store / REGISTRY_FILE
    try:
        match json.loads(file.read_bytes()):
            case {"format": 1, "clones": list(clones), "inherited": list(inherited)}:
                if all(isinstance(text, str) for clone in clones for text in dict(clone).values()):
                    return Registry([Clone(**clone) for clone in clones], inherited)
            case {"format": int(newer)} if newer > _FORMAT:
                what = f"{file} has format {newer}, and this version reads only {_FORMAT}."
                raise StoreError(what, "It was left as it is. Upgrade logic-actors.", file=str(file))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise store_error("read", str(file), error) from None
    except (ValueError, TypeError):
        pass
    advice = "Restore it from a backup, or move it away: each repository then takes its folder's name again."
    raise StoreError(f"{file}, which says what project each repository is, is damaged.", advice, file=str(file))


def registry_lock(store: Path) -> AbstractContextManager[None]:
    # The lock's module loads trio, which a hook in a known repository should not wait for.
    from logic_actors.store.lock import FileLock

    return FileLock(f"{store / REGISTRY_FILE}.lock", Limits().lock_seconds)


def write_registry(store: Path, registry: Registry) -> None:
    content = json.dumps({"format": _FORMAT, **asdict(registry)}, indent=1)
    Disk().replace_file(os.fspath(store / REGISTRY_FILE), [content.encode()])
