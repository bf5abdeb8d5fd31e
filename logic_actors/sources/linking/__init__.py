"""Links named Python symbols, and what they use from a project's files, into one bundle."""
