"""Evaluates Python source on concrete values. It shares no evaluation with the executor, so each checks the other."""
