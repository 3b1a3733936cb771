import pytest
import requests

from hardwall.n8n.client import ApiError, Client
from hardwall.testing.server.loopback import LoopbackServer


@pytest.mark.parametrize(
    "answer", [(200, "{}"), (400, '{"message": "It has no node to start the workflow"}')]
)
def test_an_older_n8n_is_asked_to_activate_where_it_cannot_publish(answer):
    asked = []

    class Older(LoopbackServer):
        def respond(self, path, body):
            asked.append(path.rpartition("/")[2])
            status, text = answer if path.endswith("/activate") else (405, "{}")
            return status, "application/json", text

    with Older() as server, requests.Session() as session:
        session.trust_env = False
        Client(server.origin, "made-up-key", session).publish("1")
    assert asked == ["publish", "activate"]


def test_a_damaged_api_key_is_not_repeated():
    with pytest.raises(ApiError) as caught:
        Client("http://127.0.0.1", "made-up-key\n")
    assert "made-up-key" not in str(caught.value)
