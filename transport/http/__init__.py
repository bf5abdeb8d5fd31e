"""The HTTP server: Hypercorn under trio, one gate, and the routes behind it."""
