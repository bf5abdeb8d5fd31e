"""Workloads and browser set-up for the scripts that check a running product, and for the tests."""
