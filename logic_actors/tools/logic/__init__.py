"""The tools that record rules and put questions to them."""
