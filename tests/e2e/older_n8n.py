"""What an older n8n does differently, and the tests that cannot pass there for that reason."""

from typing import NamedTuple

import pytest

from hardwall.testing.install import N8N_VERSION

RELEASE = tuple(map(int, N8N_VERSION.split(".")))
LACKS_AGENT_3_1 = RELEASE < (2, 1)
# The suite was run on 1.123 and 2.1. Each difference ended somewhere between there and 2.41.
IS_EARLY = RELEASE < (2, 2)
IS_N8N_1 = RELEASE < (2,)
IS_EARLY_2 = IS_EARLY and not IS_N8N_1


class Difference(NamedTuple):
    applies: bool
    reason: str
    tests: list[str]
    """Names without `test_`. One without its parameters stands for all of them."""


def marker_for(name):
    """A strict one, so that a difference which is not there fails the suite."""
    names = {each.removeprefix("test_") for each in (name, name.partition("[")[0])}
    for applies, reason, tests in DIFFERENCES:
        if applies and names.intersection(tests):
            return pytest.mark.xfail(reason=f"n8n {N8N_VERSION} {reason}", strict=True)
    return None


DIFFERENCES = []
