"""The solver process: the only importer of Z3."""
