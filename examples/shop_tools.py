"""The specialists' tools. They answer from made-up records, so the team needs no other service."""

import json

from hardwall.n8n.ai_nodes import javascript_tool
from hardwall.n8n.workflow import Json, Node

_CHARGES = {
    "ML-1042": [
        {"charge_id": "CH-501", "amount": 49, "currency": "EUR", "for": "Pebble desk lamp"},
        {"charge_id": "CH-502", "amount": 49, "currency": "EUR", "for": "Pebble desk lamp"},
    ],
    "ML-1077": [
        {"charge_id": "CH-540", "amount": 129, "currency": "EUR", "for": "Heron floor lamp"},
        {"charge_id": "CH-541", "amount": 12, "currency": "EUR", "for": "Express delivery"},
    ],
}
_REFUNDS = {
    "CH-502": {"refund_id": "RF-7001", "amount": 49, "arrives": "within 5 working days"},
    "CH-541": {"refund_id": "RF-7002", "amount": 12, "arrives": "within 5 working days"},
}
_SHIPMENTS = {
    "ML-1042": {"item": "Pebble desk lamp", "state": "in transit", "arrives": "in 2 days"},
    "ML-1077": {"item": "Heron floor lamp", "state": "delivered", "days_late": 3},
}
_CATALOGUE = {
    "desk": [
        {"name": "Pebble desk lamp", "price": 49, "currency": "EUR", "in_stock": 31},
        {"name": "Quill desk lamp", "price": 75, "currency": "EUR", "in_stock": 0},
    ],
    "floor": [{"name": "Heron floor lamp", "price": 129, "currency": "EUR", "in_stock": 8}],
    "wall": [{"name": "Limpet wall light", "price": 39, "currency": "EUR", "in_stock": 54}],
}


def _lookup(name: str, description: str, key: str, hint: str, records: Json, miss: str) -> Node:
    code = (
        "// Made-up records. Replace this tool with one that calls your own system.\n"
        f"const records = {json.dumps(records, indent=2)};\n\n"
        f"const wanted = query.{key}.trim().toLowerCase();\n"
        "const key = Object.keys(records).find((name) => name.toLowerCase() === wanted);\n"
        f"return key ? JSON.stringify(records[key]) : {json.dumps(miss)};\n"
    )
    schema = {
        "type": "object",
        "properties": {key: {"type": "string", "description": hint}},
        "required": [key],
    }
    return javascript_tool(name, description=description, schema=schema, code=code)


_ORDER_HINT = "The order number: ML, a hyphen and four digits"
_NO_ORDER = "No order has that number."

LIST_CHARGES = _lookup(
    "List Charges",
    "Lists what was charged for one order. Changes nothing.",
    "order_id",
    _ORDER_HINT,
    _CHARGES,
    _NO_ORDER,
)
REFUND_CHARGE = _lookup(
    "Refund Charge",
    "Refunds one charge in full and returns the refund's id. Call it once for a charge.",
    "charge_id",
    "A charge_id from List_Charges",
    _REFUNDS,
    "Nothing was refunded: this charge needs the approval of a person.",
)
TRACK_ORDER = _lookup(
    "Track Order",
    "Says where one order is and when it arrives. Changes nothing.",
    "order_id",
    _ORDER_HINT,
    _SHIPMENTS,
    _NO_ORDER,
)
BROWSE_CATALOGUE = _lookup(
    "Browse Catalogue",
    "Lists the lamps of one kind, with their price and stock.",
    "kind",
    "One of: desk, floor, wall",
    _CATALOGUE,
    "The shop sells desk, floor and wall lamps only.",
)
