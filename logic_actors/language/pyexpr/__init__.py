"""Python-style rules and declarations: parsed, never executed."""
