"""The compiler, which turns rule text into typed terms. It does no I/O and never calls Z3."""
