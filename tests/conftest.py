from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.typescript import typescript  # noqa: F401 - a fixture

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of outside test sets, which is kept beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("the outside test sets are not in ../shared")
    return SHARED
