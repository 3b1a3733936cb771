"""Finds where a JSON object or list ends, without parsing it, in text that arrives in parts."""

from itertools import accumulate

_BLOCK = 1 << 15
# As signed bytes, an opening bracket is 1 and a closing one is -1.
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_UNCOUNTED = bytes(set(range(256)) - set(b'"[]{}'))


class Brackets:
    """Starts just inside the value's first bracket."""

    def __init__(self) -> None:
        self._depth = 1
        self._unfinished = b""
        """The quote of a string that is still open, and a backslash that waits for its sign."""

    def end_in(self, text: str, start: int, end: int) -> int | None:
        """The offset after the value's last bracket, if that is in this part of `text`."""
        size = _BLOCK
        while start < end:
            block = text[start : min(start + size, end)]
            if self._passes(block):
                start += len(block)
            elif len(block) == 1:
                return start + 1
            else:
                size = (len(block) + 1) // 2
        return None

    def _passes(self, block: str) -> bool:
        """Move past `block`, unless the value ends in it. No step is a Python loop, for speed."""
        signs = self._unfinished + block.encode("ascii", "replace")
        signs = signs.replace(b"\\\\", b"").replace(b'\\"', b"")
        between_quotes = signs.translate(_STEPS, _UNCOUNTED).replace(b'""', b"").split(b'"')
        steps = memoryview(b"".join(between_quotes[::2])).cast("b")
        depths = list(accumulate(steps, initial=self._depth))
        if 0 in depths:
            return False
        self._depth = depths[-1]
        quote = b'"' if len(between_quotes) % 2 == 0 else b""
        self._unfinished = quote + b"\\" if signs.endswith(b"\\") else quote
        return True
