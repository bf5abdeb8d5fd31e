"""The front end for SMT-LIB, which reads a text only far enough to know what it declares and uses."""
