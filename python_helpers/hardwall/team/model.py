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
from hardwall.n8n.builders.copied import read_trigger
from hardwall.n8n.workflows import kinds

FORMAT_VERSION = 1
SPECIALIST_SECONDS, REQUEST_SECONDS = 90, 30
_TRIGGER_KINDS = {
    "chat": "chatTrigger",
    "webhook": "webhook",
    "schedule": kinds.SCHEDULE_TRIGGER,
    "sub_workflow": kinds.SUB_WORKFLOW_TRIGGER,
}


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
Count = Annotated[int, Field(ge=1, le=10**12), _COUNT]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False), _COUNT]
WorkflowId = Annotated[Text, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")]
Copy = Annotated[Any, Field(json_schema_extra={"type": ["object", "string"]})]
"""Nodes copied from the canvas, or the path of a file that holds them."""
Provider = Literal["openai", "anthropic", "gemini", "ollama", "compatible"]
Treatment = Literal["replace", "append", "keep", "stop"]
Language = Literal["en", "es"]
Enforcement = Literal["guard", "python", "prompt"]
Mechanism = Literal["agent_tool", "sub_workflow"]
TriggerType = Literal["chat", "webhook", "schedule", "sub_workflow"]
MemoryType = Literal["simple", "postgres", "none"]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_absent(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {k: v for k, v in value.items() if v is not None or k not in cls.model_fields}


class Price(_Part):
    """What a million tokens cost, in any one currency."""

    input: Amount
    output: Amount


class Model(_Part):
    """A chat model: a `provider` and a `name`, or else a `node`."""

    provider: Annotated[Provider, _CHOICE] | None = None
    """`compatible` is any server that speaks OpenAI's Chat Completions."""
    name: Text | None = None
    """The provider's name for the model."""
    url: Text | None = None
    """For `compatible`: the base URL, which usually ends in /v1."""
    credential: Text | None = None
    """The name of a credential in n8n. Never the key itself."""
    temperature: Annotated[float, Field(ge=0, le=2), _COUNT] | None = None
    max_tokens: Count | None = None
    """The token limit of one reply."""
    node: Copy = None
    """Any chat model, copied from the canvas and pasted here, or the path of a file with it."""
    price: Price | None = None
    """For `guard`, which then counts the cost."""


class Trigger(_Part):
    """How a request arrives: a `type`, or else a `node`."""

    type: Annotated[TriggerType, _CHOICE] | None = None
    node: Copy = None
    """Any trigger, copied from the canvas and pasted here, or the path of a file with it."""
    message: Text | None = None
    """The request. n8n evaluates what stands in {{ }}, as in '{{ $json.message.text }}'."""
    session: Text | None = None
    """What tells one conversation from another, as in '{{ $json.message.chat.id }}'."""
    cron: Text | None = None
    """For `schedule`: minute, hour, day, month and weekday, as in '0 9 * * 1'."""
    timezone: Text | None = None
    """For `schedule`, as in Europe/Madrid. By default, that of your n8n."""
    public: bool = False
    """For `chat`: whether anyone with the URL may open it."""
    path: Annotated[Text, StringConstraints(pattern=r"^[\w-]+(/[\w-]+)*$")] | None = None
    """For `webhook`: the end of its URL."""
    credential: Text | None = None
    """For `webhook`: the name of the Header Auth credential that callers must match."""

    @property
    def kind(self) -> str:
        """That of its node, whether it is named or copied."""
        return _TRIGGER_KINDS[self.type] if self.type else read_trigger(self.node).kind

    @property
    def is_timed(self) -> bool:
        return self.kind in (kinds.SCHEDULE_TRIGGER, "cron", "interval")

    @property
    def has_sessions(self) -> bool:
        return bool(self.session) or self.type not in (None, "schedule")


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
    """A value that the agent's model supplies."""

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
    """In seconds. By default 30, or half of its agent's time if that is less."""


class Tool(_Part):
    """An agent's tool: one of `http`, `workflow` and `node`."""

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
    workflow: WorkflowId | None = None
    """The id of a workflow in n8n, from its URL."""
    node: Copy = None
    """A tool copied from the canvas and pasted here, or the path of a file that holds it."""
    once: bool | None = None
    """For `guard`: never twice with the same arguments. By default, a request other than GET."""
    approval: Copy = None
    """A Human Review node, copied from the canvas. The tool runs only once a person approves."""


Names = Annotated[
    list[Annotated[Text, AfterValidator(_tidy)]],
    BeforeValidator(_steps, json_schema_input_type=str | list[str]),
]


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
    answer: Annotated[Literal["contract", "text"], _CHOICE] | None = None
    """`text` lets it answer in its own words. By default it must write the contract."""
    required: dict[Key, Text] = {}
    """Fields that its task must have, each with its description."""
    data: dict[str, Any] | None = None
    """A JSON Schema for the `data` of a resolved reply."""
    data_example: dict[str, Any] | None = None
    """In place of `data`: an example of it. Each field is required, with its type."""
    fields_without_proof: list[Key] = []
    """Identifiers in `data` that it may make up, since no tool gives them."""
    tools: list[Tool] = []
    must_call: Names = []
    """The names of its tools that must succeed before its answer is believed."""
    mechanism: Annotated[Mechanism, _CHOICE] | None = None
    """By default `sub_workflow` under `python`, and otherwise `agent_tool`."""
    model: Model | None = None
    max_iterations: Iterations | None = None
    """Model calls for one task. By default, its number of tools plus 3."""
    timeout: Seconds | None = None
    """For `sub_workflow`: seconds. By default half the team's, and for a contract 90 at most."""

    @property
    def data_schema(self) -> dict[str, Any] | None:
        return schema_from_example(self.data_example) if self.data_example else self.data


class Orchestrator(_Part):
    """The agent that takes the request, delegates and answers."""

    name: Name = "Triage"
    instructions: Text | None = None
    """Added to its prompt: tone, or rules of your own."""
    fallback: Text | None = None
    """The answer when it fails or reaches its limit."""
    memory: Annotated[
        Memory | None,
        BeforeValidator(partial(_short_for, "type"), json_schema_input_type=MemoryType | Memory),
    ] = None
    """By default `simple`, or `none` if the trigger has no sessions."""
    tools: list[Tool] = []
    output: dict[str, Any] | None = None
    """A JSON Schema for its answer, which is then an object."""
    output_example: dict[str, Any] | None = None
    """In place of `output`: an example of it."""
    pass_on: Annotated[Text, AfterValidator(_tidy)] | None = None
    """The specialist whose last answer is delivered whole, in place of the orchestrator's."""
    must_call: Names = []
    """The specialists that must each bring an answer. Otherwise the run needs attention."""
    model: Model | None = None
    max_iterations: Iterations | None = None
    """Model calls for one message. By default, enough to spend the budget and answer."""

    @property
    def output_schema(self) -> dict[str, Any] | None:
        return schema_from_example(self.output_example) if self.output_example else self.output


class Budget(_Part):
    """What all the agents together may spend on one request."""

    model_calls: Annotated[Count, Field(ge=2)] | None = None
    tokens: Count | None = None
    cost: Amount | None = None
    """In the currency of each model's `price`."""


class NeedsAttention(_Part):
    """What happens when part of a request was left undone."""

    answer: Annotated[Treatment, _CHOICE] | None = None
    """What becomes of the orchestrator's answer. By default `replace`, or `stop` on a schedule."""
    message: Text | None = None
    """For `replace` and `append`: the sentence that says that work was left undone."""
    notify: Copy = None
    """Nodes that tell a person, copied from the canvas."""


class OwnWords(_Part):
    """Your own text for a part of the prompts."""

    role: Text | None = None
    """What the orchestrator is."""
    delegating: Text | None = None
    """How it hands out the work."""
    results: Text | None = None
    """How it reads a specialist's result."""
    answering: Text | None = None
    """When and how it answers."""
    specialist_role: Text | None = None
    """What a specialist is."""
    stopping: Text | None = None
    """When a specialist replies."""
    task: Text | None = None
    """What the orchestrator must put in a task."""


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
    answer_language: Text | None = None
    """Any language, by its name. By default, that of the request."""
    wording: OwnWords = OwnWords()
    enforcement: Annotated[Enforcement, _CHOICE]
    """What holds the budget and the contract."""
    trigger: Annotated[
        Trigger,
        BeforeValidator(partial(_short_for, "type"), json_schema_input_type=TriggerType | Trigger),
    ] = Trigger(type="chat")
    deliver: Copy = None
    """Nodes that deliver the answer, copied from the canvas. They read {{ $json.output }}."""
    needs_attention: Annotated[
        NeedsAttention,
        BeforeValidator(
            partial(_short_for, "answer"), json_schema_input_type=Treatment | NeedsAttention
        ),
    ] = NeedsAttention()
    error_workflow: WorkflowId | None = None
    """The id of the workflow that n8n starts when a run fails."""
    model: Model | None = None
    """For every agent that has no model of its own."""
    max_attempts: Annotated[int, Field(ge=1, le=10), _COUNT] = 2
    """The delegation budget: how many specialists may reject one topic."""
    max_delegations: Iterations | None = None
    """Delegations for one message, whatever the topics. By default 24."""
    budget: Budget = Budget()
    """For `guard`."""
    timeout: Seconds = 300
    """Seconds for one message."""
    agent_version: Annotated[int, Field(ge=2, le=3), _COUNT] = 3
    """Of the AI Agent nodes. n8n 1 and early 2 need 2."""
    orchestrator: Orchestrator = Orchestrator()
    specialists: Annotated[list[Specialist], Field(min_length=1, max_length=30)]
    rulings: list[Ruling] = []

    @property
    def memory(self) -> Memory:
        return self.orchestrator.memory or Memory(
            type="simple" if self.trigger.has_sessions else "none"
        )

    @property
    def treatment(self) -> Treatment:
        """Nobody reads an apology on a schedule, and `deliver` would publish it as the work."""
        return self.needs_attention.answer or ("stop" if self.trigger.is_timed else "replace")

    @property
    def needs_approvals(self) -> bool:
        agents: list[Orchestrator | Specialist] = [self.orchestrator, *self.specialists]
        return any(tool.approval for agent in agents for tool in agent.tools)

    def answers_in_text(self, specialist: Specialist) -> bool:
        return specialist.answer == "text" or specialist.name == self.orchestrator.pass_on

    def mechanism_of(self, specialist: Specialist) -> Mechanism:
        default: Mechanism = "sub_workflow" if self.enforcement == "python" else "agent_tool"
        return specialist.mechanism or default

    def timeout_of(self, agent: Orchestrator | Specialist) -> int:
        if isinstance(agent, Orchestrator) or self.mechanism_of(agent) == "agent_tool":
            return self.timeout
        # A long text can take minutes to write.
        usual = self.timeout if self.answers_in_text(agent) else SPECIALIST_SECONDS
        return agent.timeout or default_timeout(usual, within=self.timeout)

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
