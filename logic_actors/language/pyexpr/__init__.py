"""The front end for Python-style rules and declarations, which are parsed and never executed."""
