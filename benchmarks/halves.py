"""Splits inputs in two, so that a headline comes from inputs that no code was tuned on."""

import hashlib
import os

IS_TUNING = bool(os.environ.get("HARDWALL_TUNING"))
"""Set HARDWALL_TUNING=1 while you work on speed. Quote only a run without it."""
HALF = "the half for tuning" if IS_TUNING else "the half that was not tuned on"


def is_in_half(text: str) -> bool:
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).digest()
    return digest[0] % 2 != IS_TUNING
