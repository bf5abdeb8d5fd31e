"""Decides a query against the stored rules, at the cost of the rules that it touches."""
