"""What an older n8n does differently, and the tests that cannot pass there for that reason."""

from hardwall.testing.install import N8N_VERSION

RELEASE = tuple(map(int, N8N_VERSION.split(".")))
LACKS_AGENT_3_1 = RELEASE < (2, 1)
