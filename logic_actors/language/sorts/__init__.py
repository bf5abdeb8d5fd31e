"""Which sort each name has: declared, or worked out from its uses."""
