"""One diagnosis a module, with its `STOP_CONDITION`, its `FIX` and its `check`."""
