"""A checkout, in cents. It has a bug, which pricing.toml finds."""

from dataclasses import dataclass


@dataclass
class Cart:
    subtotal: int
    member: bool
    coupon: int | None


def total(cart: Cart) -> int:
    discounted = cart.subtotal * 90 // 100 if cart.member else cart.subtotal
    credit = min(cart.coupon or 0, cart.subtotal)
    shipping = 0 if cart.subtotal >= 5000 else 499
    return discounted - credit + shipping
