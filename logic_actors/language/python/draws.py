"""The names of the hidden variables that stand for what the outside world gives.

A draw is known by its stub and by how many times that stub was called before in the same evaluation. So the symbolic
executor and the interpreter find the same draw by themselves, and so do two versions of one function.

Every value of a hidden variable is allowed, because it is clamped into the type. For a draw named `d`:

| Type or call | Value |
|---|---|
| `bool`, `int`, `float`, `str` | `d` |
| `range`, `Literal`, an enum | the value at index `clamp(d, 0, count - 1)` |
| A union | the option at index `k = clamp(d.is, 0, count - 1)`, drawn as `d.k` |
| A tuple, a record | item or field number `k` is drawn as `d.k` |
| A list | `clamp(d.len, 0, max_length)` items, drawn as `d.k` |
| A set | holds the value at index `k` where the Bool `d.k` is true |
| `random.random()` | `d` if `0 <= d < 1`, else 0 |
| `random.randrange`, `randint`, `choice` | the value at index `clamp(d, 0, count - 1)` |
| `random.uniform(a, b)` | `clamp(d, min(a, b), max(a, b))` |
| `time.time`, `time_ns` | `max(d, 0)` |
| The other clocks | what that clock last gave, or 0, plus `max(d, 0)` |
"""

DRAW_MARK = "?"


def draw_name(scope: str, stub: str, count: int) -> str:
    """`scope` tells apart the formulas that call stubs. `stub` is a `Function.name`, or as in `random.random`."""
    return f"{DRAW_MARK}{scope}{DRAW_MARK}{stub}#{count}"
