"""Makes users' text safe to show on a terminal."""


def plain(text: str) -> str:
    """Users' text with control characters spelled out, so that it cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
