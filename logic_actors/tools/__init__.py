"""The tools. Each is declared once, with its name, arguments, annotations and handler."""
