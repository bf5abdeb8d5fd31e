"""A checkout, in cents. It has a bug, which pricing.toml finds."""


def total(subtotal, member, coupon):
    discounted = subtotal * 90 // 100 if member else subtotal
    credit = min(coupon, subtotal)
    shipping = 0 if subtotal >= 5000 else 499
    return discounted - credit + shipping
