"""Names whose declared type is more than one scalar: optionals, enums, records, tuples, sets and lists."""
