"""Writes each agent's prompt from the team file."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace

from hardwall.n8n.workflows.agents import tool_name_of
from hardwall.team.model import Specialist, TeamFile
from hardwall.team.wording import WORDINGS, Wording


def _words(team: TeamFile) -> Wording:
    """The user's words replace only parts that are never filled in, so they stay as written."""
    return replace(WORDINGS[team.language], **team.wording.model_dump(exclude_none=True))


def description(team: TeamFile, member: Specialist) -> str:
    """What the orchestrator reads on the specialist's tool."""
    words = WORDINGS[team.language]
    owned = (ruling.case for ruling in team.rulings if ruling.owner == member.name)
    cases = (words.also_for.format(case=_sentence(case)) for case in owned)
    return " ".join([_scope(team, member), *cases])


def task_arguments(team: TeamFile, member: Specialist) -> dict[str, str]:
    """The description of each argument that the orchestrator fills in."""
    words = _words(team)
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
    words, lead = _words(team), team.orchestrator
    has_text = any(map(team.answers_in_text, team.specialists))
    answering = [words.answering, _language(team)]
    if lead.must_call:
        called = ", ".join(map(tool_name_of, lead.must_call))
        answering.append(words.must_call.format(tools=called))
    if lead.pass_on:
        answering.append(words.pass_on.format(name=_called(team, lead.pass_on)))
    elif not lead.output_schema:
        answering.append(words.no_json)
    return _fill(
        words.orchestrator,
        role=words.role,
        about=_section(words.about, [team.about]),
        roster="\n".join(f"- {_called(team, m.name)}: {_scope(team, m)}" for m in team.specialists),
        rulings=_rulings(team),
        delegating=words.delegating,
        results=words.results,
        no_status=words.text_is_an_answer if has_text else words.text_is_a_failure,
        attempts=str(team.max_attempts),
        answering=" ".join(answering),
        instructions=_section(words.instructions, [lead.instructions]),
    )


def specialist_prompt(team: TeamFile, member: Specialist, must_call: list[str]) -> str:
    words, is_text = _words(team), team.answers_in_text(member)
    steps = [
        step if re.match(rf"{number}[.)] ", step) else f"{number}. {step}"
        for number, step in enumerate(member.procedure, 1)
    ]
    rules = [words.stopping]
    if must_call:
        rules.append(words.must_call.format(tools=", ".join(map(tool_name_of, must_call))))
    if member.required:
        rules.append(words.required.format(fields=", ".join(member.required)))
    return _fill(
        words.specialist,
        name=member.name,
        role=words.specialist_role,
        about=_section(words.about, [team.about]),
        description=_scope(team, member),
        rulings=_rulings(team),
        steps="\n".join(steps if len(steps) > 1 else member.procedure),
        stopping=" ".join(rules),
        reply=words.text_reply if is_text else _contract(team, member),
        language=_language(team),
    )


def _contract(team: TeamFile, member: Specialist) -> str:
    words = WORDINGS[team.language]
    if team.enforcement != "prompt":
        return words.statuses  # The guard adds the form of the reply to every task.
    schema = words.data_schema.format(schema=json.dumps(member.data_schema, ensure_ascii=False))
    form = words.contract.format(schema=schema if member.data_schema else "")
    return "\n".join([words.statuses, words.last_attempt.format(attempts=team.max_attempts), form])


def _language(team: TeamFile) -> str:
    words = WORDINGS[team.language]
    if team.answer_language:
        return words.named_language.format(language=team.answer_language)
    return words.same_language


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
