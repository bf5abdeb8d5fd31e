"""Sets of ids, held as the bits of an integer."""

from collections.abc import Callable, Iterable, Sequence

# Up to this many members are quicker to take off one by one than to find in the written digits.
_FEW = 40


def from_members(ids: Sequence[int]) -> int:
    if not ids:
        return 0
    packed = bytearray(max(ids) // 8 + 1)
    for id in ids:
        packed[id >> 3] |= 1 << (id & 7)
    return int.from_bytes(packed, "little")


def membership(bits: int) -> Callable[[int], bool]:
    """Return a test of whether an id is in the set. Shifting the integer would copy it each time."""
    packed = bits.to_bytes(bits.bit_length() // 8 + 1, "little")
    return lambda id: id >> 3 < len(packed) and bool(packed[id >> 3] >> (id & 7) & 1)


def highest_members(bits: int, most: int) -> list[int]:
    ids: list[int] = []
    if most <= _FEW:
        while bits and len(ids) < most:
            ids.append(bits.bit_length() - 1)
            bits ^= 1 << ids[-1]
        return ids
    digits = format(bits, "b")
    position = -1
    while len(ids) < most and (position := digits.find("1", position + 1)) >= 0:
        ids.append(len(digits) - 1 - position)
    return ids


def in_at_least(sets: Iterable[int], least: int) -> int:
    """Return the ids that are in `least` or more of the sets."""
    reached = [-1] + [0] * least
    for bits in sets:
        for count in range(least, 0, -1):
            reached[count] |= reached[count - 1] & bits
    return reached[least]


def top_by_weight(weighted: Sequence[tuple[int, int]], most: int) -> list[int]:
    """Return the `most` ids whose sets' weights add up highest, in no order. The higher id wins a tie.

    Every id's sum is worked out at once, in binary: `digits[k]` is the set of ids whose sum has bit k set.
    """
    digits = [0] * sum(weight for _, weight in weighted).bit_length()
    tied = 0
    for bits, weight in weighted:
        tied |= bits
        carry = 0
        for place, digit in enumerate(digits):
            if weight >> place & 1:
                digits[place], carry = digit ^ bits ^ carry, digit & bits | carry & (digit | bits)
            elif carry:
                digits[place], carry = digit ^ carry, digit & carry
    chosen, room = 0, most
    for digit in reversed(digits):
        ahead = tied & digit
        if (count := ahead.bit_count()) > room:
            tied = ahead
        else:
            chosen |= ahead
            tied ^= ahead
            room -= count
    return highest_members(chosen, most) + highest_members(tied, room)
