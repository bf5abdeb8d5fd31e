"""Who may edit a document. It has a bug, which access.toml finds."""

from enum import Enum


class Role(Enum):
    VIEWER = "viewer"
    EDITOR = "editor"
    ADMIN = "admin"


def can_edit(role: Role, same_org: bool, author: bool, suspended: bool) -> bool:
    staff = same_org and role in (Role.EDITOR, Role.ADMIN)
    return author or (staff and not suspended)
