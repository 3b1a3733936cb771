"""The files that `hardwall init` writes."""

import json
from importlib.resources import files

from hardwall.team.model import json_schema

SCHEMA_FILE = "team.schema.json"


def starter_text(language: str = "en", enforcement: str = "python", team: str = "support") -> str:
    text = files("hardwall.team").joinpath("starters", f"{team}.{language}.yaml").read_text("utf-8")
    if enforcement == "prompt":
        text = text.replace(" must_call:", " # must_call:")
    return text.replace("\nenforcement: python\n", f"\nenforcement: {enforcement}\n")


def schema_text() -> str:
    return json.dumps(json_schema(), indent=2) + "\n"
