"""The part of a what-if's reply that is about changed Python functions."""

from collections.abc import Mapping, Sequence

from logic_actors.errors import Notice, WarningCode
from logic_actors.model.items import Record
from logic_actors.solver import phrases
from logic_actors.solver.function_results import FunctionChange, FunctionRelation

_Changes = Mapping[str, FunctionChange]
_ORDER = (FunctionRelation.DIFFERS, FunctionRelation.UNKNOWN, FunctionRelation.SAME)


def functions_record(changes: _Changes) -> Record:
    """Those that differ come first, so that a reply that is cut to size keeps them."""
    return {
        name: {"relation": change.relation.value}
        | {key: value for key in ("call", "before", "after", "reason") if (value := getattr(change, key))}
        for name, change in sorted(changes.items(), key=lambda pair: _ORDER.index(pair[1].relation))
    }


def _having(changes: _Changes, relation: FunctionRelation) -> list[str]:
    return [name for name, change in changes.items() if change.relation is relation]


def functions_summary(changes: _Changes) -> str:
    differing, unknown, same = (_having(changes, relation) for relation in _ORDER)
    text = ""
    if differing:
        first = changes[differing[0]]
        others = f"; {phrases.ids(differing[1:])} changed too" if differing[1:] else ""
        text += f" {first.call} gave {first.before}, and now {first.after}{others}.".replace("gave raises", "raised")
    if unknown:
        text += f" Not known to behave as before: {phrases.ids(unknown)} (`change.functions` says why)."
    if same:
        caveat = ", leaving aside calls that were taken to do nothing" * any(changes[name].assumed for name in same)
        text += f" Proved the same{caveat}: {phrases.ids(same)}."
    return text


def with_function_warnings(others: Sequence[Notice], changes: _Changes) -> list[Notice]:
    """Adds what the comparisons lean on to a check's other warnings, without giving one code twice."""
    warnings = list(others)
    inexact = [name for name, change in changes.items() if change.inexact]
    if inexact and all(warning.code is not WarningCode.EXACT_ARITHMETIC for warning in warnings):
        message = f"Proofs about {phrases.ids(inexact)} take floats as exact. Real ones round, and can be nan."
        warnings.append(Notice(WarningCode.EXACT_ARITHMETIC, message))
    if names := {name for each in _having(changes, FunctionRelation.SAME) for name in changes[each].assumed}:
        earlier = [warning for warning in warnings if warning.code is WarningCode.ASSUMED_CALL]
        names.update(name for warning in earlier for name in warning.details["names"])
        warnings = [*(warning for warning in warnings if warning not in earlier), phrases.assumed_calls(names)]
    return _with_unguarded(warnings, changes)


def _with_unguarded(warnings: list[Notice], changes: _Changes) -> list[Notice]:
    """Names the functions that no expectation reaches, unless their whole bundle is named already."""
    earlier = [warning for warning in warnings if warning.code is WarningCode.UNGUARDED]
    items = [id for warning in earlier for id in warning.details["ids"]]
    bundles = {name: each.unguarded_in for name, each in changes.items() if each.unguarded_in not in ("", *items)}
    if not bundles:
        return warnings
    details = {"ids": [*items, *dict.fromkeys(bundles.values())], "functions": list(bundles)}
    notice = Notice(WarningCode.UNGUARDED, phrases.unguarded([*items, *bundles]).message, details)
    return [*(warning for warning in warnings if warning not in earlier), notice]
