"""Moved to `inputs`."""

from logic_actors.language.inputs import bundle_lang, rule_lang

__all__ = ["bundle_lang", "rule_lang"]
