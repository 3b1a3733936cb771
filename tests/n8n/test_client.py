import io
import json
from unittest.mock import Mock

import pytest
import requests

from hardwall.n8n.client import ApiError, Client, instance_url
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


@pytest.mark.parametrize("base", ["", "/n8n", "/shared/n8n", "/templates/n8n", "/setup/n8n"])
def test_the_address_of_any_page_gives_the_instance(base):
    pages = (
        "/ /api/v1/ /home/workflows /workflow/a/executions/2 /settings/api /settings /signin?next=1"
        " /settings/users /projects/p/credentials /insights/total /templates/ /templates/12/setup"
        " /shared/workflows /variables /executions /execution/4 /credentials/7 /setup"
    )
    for page in "", *pages.split():
        assert instance_url(f"http://localhost:5678{base}{page}") == f"http://localhost:5678{base}"


def answering(*answers):
    """A client whose requests get these statuses and bodies in turn, and the mock of `request`."""

    def response(status, body):
        made = requests.Response()
        made.status_code, made.raw = status, io.BytesIO(json.dumps(body).encode())
        made.headers["Retry-After"] = "0"
        return made

    session = Mock(**{"request.side_effect": [response(*answer) for answer in answers]})
    return Client("http://127.0.0.1", "made-up-key", session), session.request


def test_only_a_get_is_repeated_after_a_servers_error():
    client, _ = answering((502, ""), (500, ""), (200, {"id": "1"}))
    assert client.workflow("1") == {"id": "1"}
    client, request = answering((502, ""), (200, {"id": "1"}))
    with pytest.raises(ApiError, match="HTTP 502"):
        client.create_workflow({})
    assert request.call_count == 1


LARGE, WHOLE = {"id": "7", "dataTooLargeToDisplay": True}, {"id": "7", "data": {}}


def test_only_an_execution_that_n8n_withholds_is_asked_for_past_its_limit():
    client, request = answering((200, WHOLE), (200, LARGE), (200, WHOLE))
    assert [client.execution("7"), client.execution("7")] == [WHOLE, WHOLE]
    asked = ["ignoreDataSizeLimit" in call.kwargs["params"] for call in request.call_args_list]
    assert asked == [False, False, True]


def test_a_listing_has_the_data_of_a_large_execution_unless_n8n_refuses():
    client, _ = answering((200, {"data": [LARGE, LARGE]}), (200, WHOLE), (400, "Unknown parameter"))
    assert list(client.executions()) == [WHOLE, LARGE]
