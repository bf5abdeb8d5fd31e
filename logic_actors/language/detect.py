"""Which language a text is in, when its author did not say."""

import re

from logic_actors.language.inputs import Lang

_BLANK = "\ufeff \t\r\n"
_COMMAND = re.compile(
    r"""\(\s*(?:
        (?: assert(?:-soft)? | check-sat(?:-assuming|-using)? | reset-assertions
          | declare-(?:const|fun|sort|datatypes?) | define-(?:const|fun|sort|funs?-rec) | set-(?:logic|option|info)
          | get-(?:assertions|assignment|info|model|option|proof|unsat-assumptions|unsat-core|value)
        ) (?![\w-])
        # These are also good Python names, as in `(exit == 0)`, so the rest must look like a command too.
      | (?:push|pop|reset|exit) (?:\s+\d+)? \s*\) \s* (?:[(;]|\Z)
      | (?:echo|include) \s* "
    )""",
    re.VERBOSE,
)


def rule_lang(text: str) -> Lang:
    """`smt2` if the text starts with an SMT-LIB command or comment, else `pyexpr`."""
    text = text.lstrip(_BLANK)
    return Lang.SMT2 if text.startswith(";") or _COMMAND.match(text) else Lang.PYEXPR


def bundle_lang(text: str) -> Lang:
    """`smt2` if the text starts with a bracket or an SMT-LIB comment, else `pydecl`."""
    return Lang.SMT2 if text.lstrip(_BLANK).startswith(("(", ";")) else Lang.PYDECL
