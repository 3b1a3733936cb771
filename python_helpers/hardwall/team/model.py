"""What a team file may say. `schemas/team.schema.json` is generated from these classes."""

import re
import unicodedata
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from hardwall.core.schema.examples import schema_from_example

FORMAT_VERSION = 1
SPECIALIST_SECONDS, REQUEST_SECONDS = 90, 30


def _choice(value: Any) -> Any:
    return re.sub("[- ]", "_", value.strip().lower()) if isinstance(value, str) else value


def _no_boolean(value: Any) -> Any:
    return str(value) if isinstance(value, bool) else value


def _short_for(key: str, value: Any) -> Any:
    return value if isinstance(value, dict) else {key: value}


def _steps(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _joined(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(entry, str) for entry in value):
        return "; ".join(entry.strip().removesuffix(".") for entry in value)
    return value


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


def _name(name: str) -> str:
    name = _tidy(name)
    if not re.fullmatch(r"\w[\w -]*", name) or not re.search("[A-Za-z]", name):
        raise ValueError(
            "Use letters, digits, spaces and hyphens. At least one letter must be from A to Z, "
            "since n8n shows a model no other."
        )
    return name


def _key(key: str) -> str:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,63}", key):
        raise ValueError("Use A to Z, digits and _, starting with a letter, as in order_id.")
    return key


_CHOICE = BeforeValidator(_choice)
_COUNT = BeforeValidator(_no_boolean)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Name = Annotated[Text, StringConstraints(max_length=48), AfterValidator(_name)]
Topics = Annotated[Text, BeforeValidator(_joined, json_schema_input_type=str | list[str])]
Key = Annotated[str, AfterValidator(_key)]
Iterations = Annotated[int, Field(ge=1, le=100), _COUNT]
Seconds = Annotated[int, Field(ge=1, le=3600), _COUNT]
Language = Literal["en", "es"]
Enforcement = Literal["guard", "python", "prompt"]
Mechanism = Literal["agent_tool", "sub_workflow"]
TriggerType = Literal["chat", "webhook"]
MemoryType = Literal["simple", "postgres"]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_absent(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {k: v for k, v in value.items() if v is not None or k not in cls.model_fields}


class Model(_Part):
    """A chat model."""

    provider: Annotated[Literal["openai", "anthropic", "gemini", "ollama", "compatible"], _CHOICE]
    """`compatible` is any server that speaks OpenAI's Chat Completions."""
    name: Text
    """The provider's name for the model."""
    url: Text | None = None
    """For `compatible`: the base URL, which usually ends in /v1."""
    credential: Text | None = None
    """The name of a credential in n8n. Never the key itself."""


class Trigger(_Part):
    """How a message arrives."""

    type: Annotated[TriggerType, _CHOICE]
    public: bool = False
    """For `chat`: whether anyone with the URL may open it."""
    path: Annotated[Text, StringConstraints(pattern=r"^[\w-]+(/[\w-]+)*$")] | None = None
    """For `webhook`: the end of its URL."""
    credential: Text | None = None
    """For `webhook`: the name of the Header Auth credential that callers must match."""


class Memory(_Part):
    """Where the orchestrator keeps the conversation."""

    type: Annotated[MemoryType, _CHOICE]
    turns: Annotated[int, Field(ge=1, le=1000), _COUNT] = 10
    """How many earlier exchanges the model is shown."""
    table: Annotated[Text, StringConstraints(pattern="^[a-z_][a-z0-9_]{0,62}$")] | None = None
    """For `postgres`: the table, which n8n creates."""
    credential: Text | None = None
    """For `postgres`: the name of a Postgres credential in n8n."""


class Argument(_Part):
    """A value that the specialist's model supplies."""

    description: Text
    type: Annotated[Literal["string", "number", "boolean"], _CHOICE] = "string"


class HttpCredential(_Part):
    """A credential in n8n."""

    type: Annotated[Literal["header", "bearer", "basic", "query", "oauth2"], _CHOICE]
    name: Text


class Http(_Part):
    """A request. Arguments outside the URL go in the query of GET and DELETE, else in the body."""

    url: Text
    """{order_id} stands for that argument."""
    method: Annotated[
        Literal["GET", "POST", "PUT", "PATCH", "DELETE"],
        BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value),
    ] = "GET"
    query: dict[str, str] = {}
    """Fixed query parameters."""
    headers: dict[str, str] = {}
    """Fixed headers."""
    body: dict[str, Any] = {}
    """Fixed fields of the JSON body."""
    credential: HttpCredential | None = None
    timeout: Seconds | None = None
    """In seconds. By default 30, or half of its specialist's time if that is less."""


class Tool(_Part):
    """A specialist's tool: one of `http`, `workflow` and `node`."""

    name: Name | None = None
    description: Text | None = None
    """What it does, and whether it changes anything."""
    arguments: dict[
        Key,
        Annotated[
            Argument,
            BeforeValidator(
                partial(_short_for, "description"), json_schema_input_type=str | Argument
            ),
        ],
    ] = {}
    """What the model supplies, each with its description."""
    http: Http | None = None
    workflow: Annotated[Text, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")] | None = None
    """The id of a workflow in n8n, from its URL."""
    node: Annotated[Any, Field(json_schema_extra={"type": ["object", "string"]})] = None
    """A tool copied from the canvas and pasted here, or the path of a file that holds it."""


class Specialist(_Part):
    """An agent that does one kind of work and delegates to nobody."""

    name: Name
    scope: Topics
    """What it handles."""
    not_for: Topics
    """What it does not handle, and who does."""
    procedure: Annotated[
        list[Text],
        Field(min_length=1),
        BeforeValidator(_steps, json_schema_input_type=str | list[str]),
    ]
    """Its steps, in order."""
    required: dict[Key, Text] = {}
    """Fields that its task must have, each with its description."""
    data: dict[str, Any] | None = None
    """A JSON Schema for the `data` of a resolved reply."""
    data_example: dict[str, Any] | None = None
    """In place of `data`: an example of it. Each field is required, with its type."""
    fields_without_proof: list[Key] = []
    """For `guard`: identifiers in `data` that it may make up, since no tool gives them."""
    tools: list[Tool] = []
    mechanism: Annotated[Mechanism, _CHOICE] | None = None
    """By default `sub_workflow` under `python`, and otherwise `agent_tool`."""
    model: Model | None = None
    max_iterations: Iterations | None = None
    """Model calls for one task. By default, its number of tools plus 3."""
    timeout: Seconds | None = None
    """For `sub_workflow`: seconds for one task. By default 90, or half the team's if less."""

    @property
    def data_schema(self) -> dict[str, Any] | None:
        return schema_from_example(self.data_example) if self.data_example else self.data


class Orchestrator(_Part):
    """The agent that talks to the customer."""

    name: Name = "Triage"
    instructions: Text | None = None
    """Added to its prompt: tone, or rules of your own."""
    fallback: Text | None = None
    """The answer when it fails or reaches its limit."""
    memory: Annotated[
        Memory,
        BeforeValidator(partial(_short_for, "type"), json_schema_input_type=MemoryType | Memory),
    ] = Memory(type="simple")
    model: Model | None = None
    max_iterations: Iterations | None = None
    """Model calls for one message. By default, enough to spend the budget and answer."""


class Ruling(_Part):
    """Settles a case that two specialists could claim."""

    case: Text
    owner: Annotated[Text, AfterValidator(_tidy)]
    """The name of a specialist."""


class TeamFile(_Part):
    """An orchestrator and its specialists, for `hardwall build`."""

    version: Annotated[Literal[1], BeforeValidator(lambda v: 1 if v == "1" else _no_boolean(v))]
    """The version of this file's format."""
    name: Annotated[Text, StringConstraints(max_length=64)]
    """Starts the name of each workflow, and identifies the team in n8n."""
    about: Text | None = None
    """Who the team works for. Every agent is told."""
    language: Annotated[Language, _CHOICE] = "en"
    """The language of the prompts."""
    enforcement: Annotated[Enforcement, _CHOICE]
    """What holds the budget and the contract."""
    trigger: Annotated[
        Trigger,
        BeforeValidator(partial(_short_for, "type"), json_schema_input_type=TriggerType | Trigger),
    ] = Trigger(type="chat")
    model: Model | None = None
    """For every agent that has no model of its own."""
    max_attempts: Annotated[int, Field(ge=1, le=10), _COUNT] = 2
    """The delegation budget: attempts for each topic, or under `python` for each specialist."""
    max_delegations: Iterations | None = None
    """For `guard`: delegations for one message, whatever the topics. By default 24."""
    timeout: Seconds = 300
    """Seconds for one message."""
    agent_version: Annotated[int, Field(ge=2, le=3), _COUNT] = 3
    """Of the AI Agent nodes. n8n 1 and early 2 need 2."""
    orchestrator: Orchestrator = Orchestrator()
    specialists: Annotated[list[Specialist], Field(min_length=1, max_length=30)]
    rulings: list[Ruling] = []

    def mechanism_of(self, specialist: Specialist) -> Mechanism:
        default: Mechanism = "sub_workflow" if self.enforcement == "python" else "agent_tool"
        return specialist.mechanism or default

    def timeout_of(self, specialist: Specialist) -> int:
        if self.mechanism_of(specialist) == "agent_tool":
            return self.timeout
        return specialist.timeout or default_timeout(SPECIALIST_SECONDS, within=self.timeout)

    def model_of(self, agent: Orchestrator | Specialist) -> Model:
        model = agent.model or self.model
        if model is None:
            raise ValueError(f"{agent.name} has no model.")
        return model


def default_timeout(usual: int, *, within: int) -> int:
    """A part must give up while the level above still has the time to say so."""
    return min(usual, max(within // 2, 1))


def json_schema() -> dict[str, Any]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **TeamFile.model_json_schema(),
    }
