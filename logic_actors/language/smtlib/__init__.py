"""SMT-LIB text, split and read far enough to know what it declares and uses."""
