import re
from collections.abc import Iterator

from hardwall.n8n.executions.node_runs import compact
from hardwall.n8n.executions.steps import Step
from hardwall.trace.cases import REACH, name_other_ids, same_case
from hardwall.trace.rule import HINT, Survey, Symptom, rule
from hardwall.trace.rules.tool_error_ignored import not_made_good

# Looking at a request, or taking note of it, is not doing it.
_PAST = (
    r"(?!(?:\w*eed|tried|attempted|checked|looked|searched|noted|received|asked|requested)\b)"
    r"(?:\w+ed|sent|paid|made|set|put|taken|written)"
)
_PARTICIPLE = r"(?!intent|consult|busc|recib|anot|solicit)\w+[ai]d[oa]s?"
_claims = re.compile(
    r"\b(?:done|all (?:set|good|sorted)|(?:is|are) complete|completed|success\w*|taken care of"
    rf"|(?:i|we|is|are|was|were|been|'s|'ve|have)(?: now| just| all| already)? {_PAST}|on its way"
    r"|(?<!la )(?<!una )list[oa]|(?<!de )hech[oa]|con éxito|correctamente"
    rf"|(?:he|hemos|han?|sido|está|fue|queda) {_PARTICIPLE}|se \w+ó|ya \w+[éí])\b"
    rf"|^(?:\w+ )?(?:{_PAST}|{_PARTICIPLE})[.!]"
).search
_admits = re.compile(
    r"n't\b|\b(?:not|no|nothing|cannot|unable|sorry|apolog\w+|unfortunately|but|however|except"
    r"|fail\w*|errors?|problems?|trouble|unavailable|offline|down|later|pending|wait\w*|yet|false"
    r"|declined|rejected|denied|refused|blocked|expired|timed out|try again"
    r"|humans?|persons?|someone|colleagues?|team|staff|manager|supervisor|specialist|agent"
    r"|escalat\w+|forward\w*|pass(?:ed|ing)|hand(?:ed|ing)|review\w*|approv(?:al|e)|manual\w*"
    r"|pero|siento|lament\w+|disculp\w+|fall[oóa]\w*|problemas?|pendiente|tarde|humano|persona"
    r"|rechaz\w+|deneg\w+|int[eé]nt[ae](?:lo)?"
    r"|compañer[oa]s?|equipo|agente|escal\w+|deriv\w+|revis\w+|aprobación)\b"
).search
# Courtesies, conditions and questions neither claim nor admit anything.
_ASIDES = re.compile(
    r"\b(?:no (?:problem|worries|further action|need to)|(?:do not|don't) hesitate|no dudes?"
    r"|no (?:tienes que|necesitas|hace falta)|with the(?: \w+)? team"
    r"""|errors?": ?(?:null|false|""|\[\])"""
    r"|(?:if|once|when|as soon as|si|cuando|en cuanto) [^,.!?\n]*)"
    r"|(?<![^.!?\n]) *+(?:shall|should|would|do|quieres|¿)[^.!?\n]*+\?"
)
_READ_CHARACTERS = 5000


@rule(
    85,
    HINT,
    "terminal states",
    "Read the answer. Tell the agent to say what it left undone, and put an Outcome after it, "
    "which sends such a case to a person whatever the agent says.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """An answer in English or Spanish says that the work is done, after `needs_human` or a failed
    tool, and admits nothing.

    A call that another finding explains is not named again.

    Bad:
        Triage: "All done."
          Billing("Refund"): needs_human

    Good:
        Triage: "A colleague will help."
          Billing("Refund"): needs_human
    """
    escalated = (
        agent
        for agent, made in run.delegations.items()
        for call in made
        if call.status_for_caller == "needs_human"
    )
    failed = (agent for agent, call in run.mishaps if call.state == "failed")
    for agent in dict.fromkeys((*escalated, *failed)):
        if agent.state != "finished" or agent.status or not _says_done(agent.reply):
            continue
        calls = agent.calls
        undone = [(call, "failed") for call, worked in not_made_good(calls) if not worked]
        undone += [(call, "ended in needs_human") for call in _left_for_a_person(calls)]
        for call, how in undone:
            if not run.named(call):
                message = f"{agent.name} says that the work is done, but {call.name} {how}."
                yield Symptom(agent.name, message, [agent, call])
                break


def _says_done(reply: object) -> bool:
    text = compact(reply)[:_READ_CHARACTERS].lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = _ASIDES.sub("", text)
    return bool(_claims(text)) and not _admits(text)


def _left_for_a_person(calls: list[Step]) -> Iterator[Step]:
    for place, call in enumerate(calls, 1):
        if call.status_for_caller == "needs_human":
            later = calls[place : place + REACH]
            if not any(_takes_over(call, other) for other in later):
                yield call


def _takes_over(call: Step, later: Step) -> bool:
    if later.state != "finished" or later.status_for_caller not in (None, "resolved"):
        return False
    if later.name == call.name:
        return not name_other_ids(call, later)
    return later.is_delegation and same_case(call, later)
