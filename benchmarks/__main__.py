"""Runs the benchmarks named on the command line, or all of them."""

import sys

from benchmarks import commands, gate, guard, linting, normalizing, scaling, trace, validation

BENCHMARKS = {
    "validation": validation,
    "normalizing": normalizing,
    "scaling": scaling,
    "commands": commands,
    "linting": linting,
    "trace": trace,
    "gate": gate,
    "guard": guard,
}

for name in sys.argv[1:] or BENCHMARKS:
    BENCHMARKS[name].main()
