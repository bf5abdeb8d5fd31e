"""Converts durations, sizes and CPU shares, such as `1m30s`, `512Mi` and `250m`."""

import re
from fractions import Fraction

from logic_actors.sources.numerals import DECIMAL, read_number
from logic_actors.sources.readings import ReadError

UNITS = ("ms", "s", "bytes", "cpu")

_SECONDS: dict[str, Fraction] = {
    suffix: Fraction(seconds)
    for suffixes, seconds in {
        "ns": "1e-9",
        "us µs μs": "1e-6",
        "ms msec millis millisecond milliseconds": "1e-3",
        "s sec secs second seconds": "1",
        "m min mins minute minutes": "60",
        "h hr hrs hour hours": "3600",
        "d day days": "86400",
        "w week weeks": "604800",
    }.items()
    for suffix in suffixes.split()
}
_CORES = {"m": Fraction(1, 1000)}
_BYTES: dict[str, int] = {"B": 1, "b": 1, "bytes": 1} | {
    f"{prefix}i{ending}": 1024**power for power, prefix in enumerate("KMGTPE", 1) for ending in ("", "B")
}
_KUBERNETES_BYTES: dict[str, int] = {prefix: 1000**power for power, prefix in enumerate("kMGTPE", 1)}
_DECIMAL_OR_BINARY = re.compile(r"(?i)[kmgtp]b?")
_PART = re.compile(rf"({DECIMAL}) ?([^\W\d_]++|%) ?")
_ISO_DURATION = re.compile(r"P(?=[\dT])(?:(\d+)D)?(?:T(?=\d)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?")


def has_suffix(text: str) -> bool:
    """Whether the text is a number with a suffix that some unit has."""
    parts = _parts(text)
    known = {suffix.lower() for suffix in (*_SECONDS, *_BYTES, "%")}
    return bool(parts) and all(suffix.lower() in known or _DECIMAL_OR_BINARY.fullmatch(suffix) for _, suffix in parts)


def convert(text: str, unit: str, is_manifest: bool) -> int | Fraction:
    """`is_manifest` says that the file follows Kubernetes, where `1M` is a million bytes. Raises ReadError."""
    amount = read_number(text)
    if amount is None:
        parts = _parts(text)
        if not parts or (len(parts) > 1 and unit not in ("ms", "s")):
            raise ReadError(f"Its value is not an amount that converts to {unit}.")
        amount = sum((read_number(number) or 0) * _factor(suffix, unit, is_manifest) for number, suffix in parts)
        amount = -amount if text.startswith("-") else amount
    return int(amount) if amount.denominator == 1 else amount


def _parts(text: str) -> list[tuple[str, str]]:
    """Returns each number with its suffix, or nothing if the text holds anything else."""
    if iso := _ISO_DURATION.fullmatch(text):
        numbers = zip(iso.groups(), ("d", "h", "min", "s"), strict=True)
        return [(number, suffix) for number, suffix in numbers if number]
    if not re.fullmatch(rf"[-+]?(?:{_PART.pattern})++", text):
        return []
    # The zero in `1h05m` is padding, never octal.
    return [(re.sub(r"^0+(?=\d)", "", number), suffix) for number, suffix in _PART.findall(text)]


def _factor(suffix: str, unit: str, is_manifest: bool) -> int | Fraction:
    if unit in ("ms", "s") and suffix in _SECONDS:
        return _SECONDS[suffix] * (1000 if unit == "ms" else 1)
    if unit == "cpu" and suffix in _CORES:
        return _CORES[suffix]
    if unit == "bytes" and suffix in _BYTES:
        return _BYTES[suffix]
    if unit == "bytes" and is_manifest and suffix in _KUBERNETES_BYTES:
        return _KUBERNETES_BYTES[suffix]
    if unit == "bytes" and _DECIMAL_OR_BINARY.fullmatch(suffix):
        raise ReadError(
            f"Some programs count the suffix {suffix} in 1000s and others in 1024s. "
            f"Track the number alone, with a pattern that has {{}}{suffix}, and multiply it in a rule."
        )
    raise ReadError(f"Its value has a suffix that does not convert to {unit}.")
