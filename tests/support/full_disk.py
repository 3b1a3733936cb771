"""A disk that takes only small files."""

import resource
from contextlib import contextmanager


@contextmanager
def full_disk(most_bytes):
    """The system itself fails any write past that size, as it does when there is no room."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
