"""Each tool once: its name, arguments, annotations and handler."""
