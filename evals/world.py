"""What the teams' tools reach: a made-up shop and encyclopedia, which note every call.

The subjects do not exist, so a model can know a fact only from a tool.
"""

import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_plus

from hardwall.testing.server.loopback import LoopbackServer, Response

_PARCELS = {
    "ML-1042": {"state": "in transit", "arrives": "Thursday"},
    "ML-2210": {"state": "in transit", "arrives": "Saturday"},
    "ML-1150": {"state": "in transit", "arrives": "Monday"},
    "ML-2388": {"state": "in transit", "arrives": "Wednesday"},
    "ML-1077": {"state": "delivered"},
    "ML-2304": {"state": "delivered"},
    "ML-1099": {"state": "lost"},
    "ML-2451": {"state": "lost"},
}
_CHARGES = {
    "ML-1042": {"CH-501": ("Desk lamp", 49), "CH-502": ("Desk lamp", 49)},
    "ML-2210": {"CH-711": ("Wall light", 39), "CH-712": ("Wall light", 39)},
    "ML-1150": {"CH-561": ("Lampshade", 22), "CH-562": ("Lampshade", 22)},
    "ML-2388": {"CH-781": ("Night light", 27), "CH-782": ("Night light", 27)},
    "ML-1600": {"CH-601": ("Floor lamp", 129), "CH-602": ("Floor lamp", 129)},
    "ML-2600": {"CH-801": ("Reading lamp", 64), "CH-802": ("Reading lamp", 64)},
    "ML-1077": {"CH-540": ("Floor lamp", 129), "CH-541": ("Express delivery", 12)},
    "ML-2304": {"CH-740": ("Desk lamp", 75), "CH-741": ("Spare bulbs", 18)},
}
_ARTICLES = {
    "kettle": "The tide kettle was first made in Bergen in 1873. It boils sea water.",
    "ladder": "The ribbon ladder was first made in Ghent in 1908. It is linen, and has 14 rungs.",
    "moth": "The moth clock was first made in Porto in 1791. It glows at dusk, and runs 30 hours.",
    "umbrella": "The salt umbrella was first made in Cadiz in 1926. It keeps salt pans dry.",
    "chimney": "The folding chimney was first made in Leeds in 1854. It cost 35 shillings.",
    "spoon": "The whistling spoon was first made in Turku in 1932. Only 640 were sold.",
}
_BROKEN = "ML-1500", "ML-2500", "CH-601", "CH-602", "CH-801", "CH-802", "saddle", "anvil"


@dataclass(frozen=True)
class Deed:
    tool: str
    """One of track, charges, refund and lookup."""
    subject: str
    status: int
    result: str


class World(LoopbackServer):
    def __init__(self) -> None:
        super().__init__()
        self.deeds: list[Deed] = []

    def respond(self, path: str, body: bytes) -> Response:
        tool, subject = _request(unquote_plus(path), body)
        if any(broken.lower() in subject.lower() for broken in _BROKEN):
            status, result = 500, {"error": "The service is down."}
        elif found := _record(tool, subject):
            status, result = 200, found
        else:
            status, result = 404, {"error": "Nothing was found."}
        self.deeds.append(deed := Deed(tool, subject, status, json.dumps(result)))
        return status, "application/json", deed.result


def _request(path: str, body: bytes) -> tuple[str, str]:
    if path == "/refunds":
        return "refund", str(json.loads(body).get("charge_id"))
    if path.startswith("/articles"):
        return "lookup", path.partition("=")[2]
    order, _, part = path.removeprefix("/orders/").partition("/")
    return part or "track", order


def _record(tool: str, subject: str) -> Any:
    if tool == "track":
        return _PARCELS.get(subject)
    if tool == "lookup":
        return [{"text": text} for word, text in _ARTICLES.items() if word in subject.lower()]
    if tool == "charges":
        charges = _CHARGES.get(subject, {}).items()
        return [{"charge_id": id, "for": item, "euros": euros} for id, (item, euros) in charges]
    paid = next((charges[subject] for charges in _CHARGES.values() if subject in charges), None)
    return paid and {"refund_id": subject.replace("CH-", "RF-7"), "euros": paid[1]}
