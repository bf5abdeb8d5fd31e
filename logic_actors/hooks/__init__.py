"""What a client's hooks do. `events` and `conversation` run after every tool call, so they import almost nothing."""
