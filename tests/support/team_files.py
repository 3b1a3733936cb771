"""Team files for the tests."""

import copy
import json

from hardwall.team.building import build_team
from hardwall.team.reading import read_team

COMBINATIONS = [
    ("guard", "agent_tool", "agent_tool"),
    ("guard", "sub_workflow", "sub_workflow"),
    ("guard", "agent_tool", "sub_workflow"),
    ("python", "sub_workflow", "sub_workflow"),
    ("prompt", "agent_tool", "agent_tool"),
    ("prompt", "sub_workflow", "sub_workflow"),
    ("prompt", "sub_workflow", "agent_tool"),
]
AWKWARD = (
    "={{ 7 * 6 }} {name} {{ }} }}} \\{{ \"double\" 'single' `${1 + 1}` a\\b "
    "$fromAI('extra', 'x') $fromAI( El. constructor ñ 🙂 $& end"
)


def team(enforcement="guard", billing=None, orders=None, *, shop="http://127.0.0.1:1", **settings):
    """A team as data. `billing` and `orders` are their mechanisms."""
    refund = {
        "name": "Refund",
        "description": "Refunds an order.",
        "arguments": {"order_id": "The order number."},
        "http": {"method": "POST", "url": f"{shop}/refunds"},
    }
    track = {
        "name": "Track",
        "description": "Finds a parcel.",
        "arguments": {"order_id": "The order number."},
        "http": {"url": f"{shop}/orders/{{order_id}}"},
    }
    specialists = [
        {
            "name": "Billing",
            "mechanism": billing,
            "scope": "Charges and refunds",
            "not_for": "Parcels",
            "procedure": ["Refund the order.", "Report the refund."],
            "required": {"order_id": "The order number"},
            "data": {"type": "object", "required": ["path"]},
            "tools": [refund],
        },
        {
            "name": "Orders",
            "mechanism": orders,
            "scope": "Parcels",
            "not_for": "Charges",
            "procedure": "Track the order.",
            "required": {"order_id": "The order number"},
            "tools": [track],
        },
    ]
    basis = {
        "version": 1,
        "name": "Shop",
        "enforcement": enforcement,
        "model": {"provider": "openai", "name": "gpt-5-mini"},
        "specialists": specialists,
        "rulings": [{"case": "A delivery fee", "owner": "Billing"}],
    }
    return copy.deepcopy(basis | settings)


def read(source, files=None):
    text = source if isinstance(source, str) else json.dumps(source, indent=2)
    return read_team(text, (files or {}).__getitem__)


def built(source):
    return list(build_team(read(source)).values())


def node(workflow, name):
    return next(node for node in workflow["nodes"] if node["name"] == name)
