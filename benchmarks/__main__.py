"""Runs the benchmarks named on the command line, or all of them."""

import compileall
import sys

import hardwall
from benchmarks import (
    commands,
    gate,
    growth,
    guard,
    linting,
    normalizing,
    scaling,
    teams,
    trace,
    validation,
)

BENCHMARKS = {
    "validation": validation,
    "normalizing": normalizing,
    "scaling": scaling,
    "commands": commands,
    "linting": linting,
    "trace": trace,
    "growth": growth,
    "gate": gate,
    "guard": guard,
    "teams": teams,
}

# pip has compiled the peers. An editable install is not compiled, and may not cache its bytecode.
compileall.compile_dir(hardwall.__path__[0], quiet=1)
for name in sys.argv[1:] or BENCHMARKS:
    BENCHMARKS[name].main()
