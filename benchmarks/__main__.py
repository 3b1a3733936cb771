"""Runs the benchmarks named on the command line, or all of them."""

import compileall
import sys
from importlib import import_module

import hardwall

BENCHMARKS = (
    "validation normalizing scaling ledger commands linting trace growth gate guard teams"
    " cloud first_tests"
)

# pip has compiled the peers. An editable install is not compiled, and may not cache its bytecode.
compileall.compile_dir(hardwall.__path__[0], quiet=1)
for name in sys.argv[1:] or BENCHMARKS.split():
    import_module(f"benchmarks.{name}").main()
