"""Looking after a whole store: its admin token, backups and the checks of `doctor`."""
