"""Who may edit a document. It has a bug, which access.toml finds."""


def can_edit(role, same_org, author, suspended):
    staff = same_org and role in ("editor", "admin")
    return author or (staff and not suspended)
