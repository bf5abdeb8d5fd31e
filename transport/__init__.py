"""Every way in: HTTP, stdio, websockets and the command line."""
