"""Writes each agent's prompt from the team file."""

import json
import re
from collections.abc import Iterable

from hardwall.n8n.workflows.agents import tool_name_of
from hardwall.team.model import Specialist, TeamFile
from hardwall.team.wording import WORDINGS


def description(team: TeamFile, member: Specialist) -> str:
    """What the orchestrator reads on the specialist's tool."""
    words = WORDINGS[team.language]
    owned = (ruling.case for ruling in team.rulings if ruling.owner == member.name)
    cases = (words.also_for.format(case=_sentence(case)) for case in owned)
    return " ".join([_scope(team, member), *cases])


def task_arguments(team: TeamFile, member: Specialist) -> dict[str, str]:
    """The description of each argument that the orchestrator fills in."""
    words = WORDINGS[team.language]
    task = words.task
    if team.enforcement == "prompt":
        task += words.numbered_task.format(attempts=team.max_attempts)
    fields = {
        key: words.field.format(description=_sentence(text))
        for key, text in member.required.items()
    }
    return {"task": task, **fields}


def fallback(team: TeamFile) -> str:
    return team.orchestrator.fallback or WORDINGS[team.language].fallback


def orchestrator_prompt(team: TeamFile) -> str:
    words = WORDINGS[team.language]
    return _fill(
        words.orchestrator,
        about=_section(words.about, [team.about]),
        roster="\n".join(f"- {_called(team, m.name)}: {_scope(team, m)}" for m in team.specialists),
        rulings=_rulings(team),
        # The wall counts calls to a specialist, and the others count calls on a topic.
        grouping=words.one_task if team.enforcement == "python" else words.one_topic,
        out_of_scope=words.out_of_scope if team.max_attempts > 1 else words.out_of_scope_is_final,
        attempts=str(team.max_attempts),
        instructions=_section(words.instructions, [team.orchestrator.instructions]),
    )


def specialist_prompt(team: TeamFile, member: Specialist) -> str:
    words = WORDINGS[team.language]
    steps = [
        step if re.match(rf"{number}[.)] ", step) else f"{number}. {step}"
        for number, step in enumerate(member.procedure, 1)
    ]
    schema = words.data_schema.format(schema=json.dumps(member.data_schema, ensure_ascii=False))
    reply = words.reply.format(schema=schema if member.data_schema else "")
    last_attempt = words.last_attempt.format(attempts=team.max_attempts)
    return _fill(
        words.specialist,
        name=member.name,
        about=_section(words.about, [team.about]),
        description=_scope(team, member),
        rulings=_rulings(team),
        steps="\n".join(steps if len(steps) > 1 else member.procedure),
        required=words.required.format(fields=", ".join(member.required))
        if member.required
        else "",
        last_attempt=last_attempt if team.enforcement == "prompt" else "",
        # The guard adds how to reply to every task.
        reply="" if team.enforcement == "guard" else reply,
    )


def _scope(team: TeamFile, member: Specialist) -> str:
    template = WORDINGS[team.language].description
    return template.format(scope=_sentence(member.scope), not_for=_sentence(member.not_for))


def _called(team: TeamFile, name: str) -> str:
    tool = tool_name_of(name)
    return (
        name if tool == name else WORDINGS[team.language].tool_called.format(name=name, tool=tool)
    )


def _rulings(team: TeamFile) -> str:
    lines = (f"- {ruling.owner}: {_sentence(ruling.case)}" for ruling in team.rulings)
    return _section(WORDINGS[team.language].rulings, lines)


def _section(heading: str, lines: Iterable[str | None]) -> str:
    body = "\n".join(filter(None, lines))
    return body and f"{heading}\n{body}"


def _sentence(text: str) -> str:
    text = " ".join(text.split())
    return text if text[-1:] in ".!?…" else f"{text}."


def _fill(template: str, **parts: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", template.format(**parts)).strip()
