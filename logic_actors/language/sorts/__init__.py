"""Gives each name its sort, from the symbol table or by inference from its uses."""
