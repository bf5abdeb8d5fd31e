"""Z3 in a child process, and the handle that drives it."""
