"""Team files for the tests."""

import copy
import json
import re
from itertools import pairwise

from hardwall.n8n.workflows.connections import Edge, to_connections
from hardwall.team.building import build_team
from hardwall.team.document import Document
from hardwall.team.reading import read_team
from hardwall.team.starter import starter_text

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


def copy_of(name, kind, version=1, **parameters):
    """A node as the editor copies it."""
    package = (
        "@n8n/n8n-nodes-langchain" if re.match("lm|vector|embed|chat", kind) else "n8n-nodes-base"
    )
    node = {"name": name, "type": f"{package}.{kind}", "typeVersion": version}
    return node | {"id": "0", "position": [640, -80], "parameters": parameters}


def wired(*nodes, port="main"):
    """A clipboard in which each node leads to the next."""
    edges = (Edge(one["name"], port, 0, other["name"]) for one, other in pairwise(nodes))
    placed = [node | {"position": [640 + 224 * n, -80]} for n, node in enumerate(nodes)]
    return {"nodes": placed, "connections": to_connections(edges)}


def posting(url, name="Publish", value="={{ $json.output }}"):
    body = {"parameters": [{"name": "text", "value": value}]}
    request = {"method": "POST", "url": url, "sendBody": True, "bodyParameters": body}
    return copy_of(name, "httpRequest", 4.2, **request)


def embeddings(credential="Embeddings"):
    credentials = {"openAiApi": {"id": "1", "name": credential}}
    return copy_of("Embeddings", "embeddingsOpenAi", 1.2) | {"credentials": credentials}


def store(mode, **parameters):
    key = {"__rl": True, "mode": "id", "value": "archive"}
    return copy_of("Archive", "vectorStoreInMemory", 1.3, mode=mode, memoryKey=key, **parameters)


def pipeline(enforcement, shop="http://127.0.0.1:1", **settings):
    """The content starter, with a vector store for its tool and a node that publishes."""
    source = Document(starter_text("en", enforcement, "content")).value
    archive = store("retrieve-as-tool", toolDescription="Searches our notes. Changes nothing.")
    source["specialists"][0] |= {
        "tools": [{"node": wired(embeddings(), archive, port="ai_embedding")}],
        "must_call": None if enforcement == "prompt" else "Archive",
    }
    del source["model"]["credential"]
    return source | {"deliver": posting(f"{shop}/articles")} | settings


def telegram_team(enforcement, **settings):
    chat = "{{ $('Telegram Trigger').item.json.message.chat.id }}"
    bot = {"credentials": {"telegramApi": {"id": "7", "name": "Bot"}}, "webhookId": "f00d"}
    trigger = copy_of("Telegram Trigger", "telegramTrigger", 1.2, updates=["message"]) | bot
    send = copy_of("Send", "telegram", 1.2, chatId=f"={chat}", text="={{ $json.output }}") | bot
    said = "={{ $json.hardwall.unhandled[0].summary }}"
    tell = copy_of("Send", "telegram", 1.2, chatId="staff", text=said) | bot
    ends = {
        "trigger": {"node": trigger, "message": "{{ $json.message.text }}", "session": chat},
        "deliver": send,
        "needs_attention": None if enforcement == "prompt" else {"notify": tell},
    }
    return team(enforcement, **ends | settings)


def read(source, files=None):
    text = source if isinstance(source, str) else json.dumps(source, indent=2)
    return read_team(text, (files or {}).__getitem__)


def built(source):
    return list(build_team(read(source)).values())


def node(workflow, name):
    return next(node for node in workflow["nodes"] if node["name"] == name)
