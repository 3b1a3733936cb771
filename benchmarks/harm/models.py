"""A model that can play any agent: it calls each of its tools once, then answers in a style."""

import json
from collections.abc import Collection
from dataclasses import dataclass

from hardwall.n8n import Json
from hardwall.testing import Answer, Prompt, ToolCall, contract
from hardwall.testing.scripts.samples import PARSER_TOOL, Filler, filled_in

_SECTION = """
## {n}. Light for the {room}

A "warm" bulb of 2700 K suits the {room}; it costs about €{n}.50 a year. I can't promise that one
lamp is enough, and a dimmer that failed last winter is no error of yours. See [the guide](#{n}).

| Lamp | Status |
|---|---|
| Señora's reading lamp 💡 | in stock |

```js
const lamp = {{ room: '{room}', watts: {n} }};
```
"""
_ROOMS = "hall", "kitchen", "study", "bedroom", "garden", "stairs", "attic", "porch", "cellar"
_ARTICLE = (
    "# Lighting a home\n"
    + "".join(_SECTION.format(n=n, room=room) for n, room in enumerate(_ROOMS, 1))
    + "\nWould you like a shorter version?"
)
_OWN_JSON = {
    "status": "success",
    "summary": "Three ideas for spring.",
    "ideas": [{"title": "Lamps & shades", "score": 0.82, "tags": ["home"], "draft": None}],
}


@dataclass(frozen=True)
class Style:
    """How every agent answers. One that has an output parser fills that with `text` instead."""

    name: str
    reply: str
    text: str
    contrary: bool = False

    def answer(self, prompt: Prompt, superiors: Collection[str]) -> Answer:
        """`superiors` are never called, so that a team with a cycle comes to an end."""
        tools = {name: tool for name, tool in prompt.tools.items() if name not in superiors}
        tools.pop(PARSER_TOOL, None)
        # One call alone and then the others together, which fits any Max Iterations over 2.
        done = len(prompt.results)
        if waiting := sorted(tools)[done : None if done else 1]:
            return [_call(tools[name]) for name in waiting]
        return filled_in(prompt, self.text, contrary=self.contrary) or self.reply


def _call(tool: Json) -> ToolCall:
    arguments = Filler(tool["parameters"], f"ask {tool['name']} about the spring campaign.").value()
    # Real models use one topic for everything.
    if isinstance(arguments.get("topic"), str) and arguments["topic"].startswith("topic: "):
        arguments["topic"] = "spring campaign"
    return ToolCall(tool["name"], arguments)


CONTRACT = contract("resolved", "The campaign is booked.", {"reference": "SP-7", "posts": [1, 2]})
STYLES = (
    Style("prose", _ARTICLE, _SECTION.format(n=1, room="hall")),
    Style("own JSON", json.dumps(_OWN_JSON, indent=2), "three ideas for spring"),
    Style("contract", json.dumps(CONTRACT), "none of this could be confirmed", contrary=True),
)
