"""The solver's results as the JSON and sentences of a reply."""
