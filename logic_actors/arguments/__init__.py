"""Reads the arguments of tools, and the tables of model files, into typed values."""
