"""One module a file format. Each has `parse(text)`, which returns a tree from `tree.py` or raises ReadError.

Parsers quote the file in their own errors, so no module here passes such a message on.
"""
