"""What the browser tests share."""


def visit(page, server, path=""):
    page.goto(f"{server.url}/supervisor#/{path}")


def is_within_the_window(page):
    """Returns whether nothing in a card is cut off at its side, and the page does not scroll sideways."""
    return page.evaluate(
        "[document.documentElement, ...document.querySelectorAll('.card')].every(e => e.scrollWidth <= e.clientWidth)"
    )
