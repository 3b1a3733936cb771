import pytest

from hardwall.n8n.executions.node_runs import compact
from hardwall.secrets import Mask


@pytest.mark.parametrize(
    ("secrets", "text", "shown"),
    [
        (['PLAN"TED-1'], 'It is PLAN"TED-1.', "It is [hidden]."),
        (["PLAN\\TED-ñ"], "It is PLAN\\TED-ñ.", "It is [hidden]."),
        (['PLAN"TED-1'], '["PLAN\\"TED-1"]', '["[hidden]"]'),
        (["shop-acme", "acme-PLANTED-123"], "Used shop-acme-PLANTED-123.", "Used [hidden]."),
        (["PLANTED-123", "ANTED-1"], "Used PLANTED-123.", "Used [hidden]."),
    ],
)
def test_a_known_secret_is_hidden_whole(secrets, text, shown):
    assert Mask(compact([text]), secrets)(text) == shown
