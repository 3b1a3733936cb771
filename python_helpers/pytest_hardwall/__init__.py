"""The pytest plugin.

pytest loads this in every project of the environment. It stands outside the `hardwall` package, and
imports that inside its fixtures, so that a run which uses none of them loads nothing else.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from hardwall.testing import N8n, Teams

_PACKAGES_HELP = "`npm pack` files of community nodes to install in Hardwall's test n8n"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("hardwall_packages", _PACKAGES_HELP, type="paths")
    parser.getgroup("hardwall").addoption(
        "--hardwall-package", action="append", default=[], metavar="FILE", help=_PACKAGES_HELP
    )


@pytest.fixture(scope="session")
def hardwall_packages(pytestconfig: pytest.Config) -> list[Path]:
    """The `npm pack` files that `hardwall_n8n` installs. Override it to build them first."""
    folder = pytestconfig.invocation_params.dir
    given = [folder / file for file in pytestconfig.getoption("hardwall_package")]
    return given or list(pytestconfig.getini("hardwall_packages"))


@pytest.fixture(scope="session")
def hardwall_n8n(pytestconfig: pytest.Config, hardwall_packages: list[Path]) -> Iterator[N8n]:
    """A temporary n8n with a scripted model, shared by the session."""
    from hardwall.testing import start_n8n

    # The first start installs n8n, which must not look like a hang.
    capture = pytestconfig.pluginmanager.getplugin("capturemanager")
    with ExitStack() as stack:
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            n8n = stack.enter_context(start_n8n(packages=hardwall_packages))
        yield n8n


@pytest.fixture
def hardwall_team(request: pytest.FixtureRequest) -> Iterator[Teams]:
    """Call it with your exported workflows to get a copy that is safe to run in `hardwall_n8n`."""
    from hardwall.testing import Teams

    with Teams(lambda: request.getfixturevalue("hardwall_n8n")) as teams:
        yield teams
