"""Reads the sentences beside a value as classes of cue, and judges what they say of it."""

from hardwall.core.tables import CUES
from hardwall.core.values import UNCHANGED

CLASS_OF = {cue: name for name, cues in CUES.items() for cue in cues}
OPENING_PAIRS = {tuple(cue.split()[:2]) for cue in CLASS_OF}
MARKS = UNCHANGED | str.maketrans("!?;,:—’" + '"“”«»¿¡*_`#~<>()[]{}/=|-\r', "\n\n\n|||'" + " " * 25)


def sentences(prose: str) -> list[str]:
    """Each sentence as its lower-case words between ^ and $, which is how cues are written."""
    text = prose.lower().translate(MARKS).replace(". ", "\n").replace("n't", " not")
    lines = [line.strip(" .|") for line in text.split("\n") if line]
    return [f"^ {line} $".replace("|", " | ") for line in lines if line]


def classes_of(sentence: str, written: str = "") -> str:
    """The class of each cue, and - for any other word. A word of the `written` value is work."""
    words, classes, start = sentence.split(), [], 0
    while start < len(words):
        cue = word = words[start]
        if word[-1] in "éó" or (words[start - 1] == "i" and word[-2:] == "ed"):  # A past tense.
            classes.append("own" if word[-1] == "ó" else "claim")
        if word != "$" and (word, words[start + 1]) in OPENING_PAIRS:
            phrases = " ".join(words[start : start + 3]), f"{word} {words[start + 1]}"
            cue = next(filter(CLASS_OF.get, phrases), word)
        classes.append(CLASS_OF.get(cue) or ("work" if word[4:] and word[:5] in written else "-"))
        start += 1 if cue is word else cue.count(" ") + 1
    return " ".join(classes).replace(" filler", "")


def holds(text: str, *parts: str) -> bool:
    for part in parts:  # noqa: SIM110  any() takes three times as long.
        if part in text:
            return True
    return False


def only_shows(lead: str, is_strict: bool, remark: str = "") -> bool:
    """Whether the sentence that leads into a value gives it as something else than the answer."""
    if holds(lead, "condition", "negation label", "future label", "future - label"):
        return True
    # "She asked me to cancel, and I did:" is judged from the clause that presents the work.
    lead = lead[lead.rfind("pause", 0, max(lead.rfind("claim"), lead.rfind("presenting"), 0)) + 1 :]
    head, shape, _ = lead.partition("shape")
    if "showing" in lead or (shape and not holds(head, "manner", "success")):
        return True
    is_labelled = "label" in lead.partition("source")[0]
    is_bare = not is_labelled and not holds(lead, "presenting", "claim", "work", "success")
    is_disputed = "source" in lead or ("negation" in remark and "excuse" not in remark)
    return is_strict and ("hedge" in lead or (is_bare and is_disputed))


def admits_failure(remarks: list[str]) -> bool:
    """Whether the last word on the work is that it was not done."""
    has_failed = False
    for clause in " pause ".join(remarks).split("pause"):
        if "negation" in clause and "excuse" not in clause:
            has_failed |= holds(clause, "own", "claim", "success", "negation work")
        elif "failure" in clause:
            has_failed |= "excuse" not in clause
        elif "success" in clause or ("claim" in clause and "work" in clause):
            has_failed = False
    return has_failed


def doubt_in(
    earlier: list[str], leads_in: bool, later: list[str], written: str, is_claim: bool
) -> str:
    """The reason code if the sentences before and after a value disown it."""
    classes = [classes_of(sentence, written.lower()) for sentence in earlier + later]
    # What is said under a condition, of the person addressed or of a first try is no verdict.
    remarks = [each.partition("condition")[0].partition("aside")[0] for each in classes]
    # Nor is what the value itself reports, such as a draft, a declined card or no open orders.
    on_work = "".join([each for each in remarks if "work" in each])
    for name in "example", "failure", "negation":
        if name in on_work and name in classes_of(" ".join(sentences(written))):
            remarks = [each.replace(name, "-") if "work" in each else each for each in remarks]
    has_failed, turn = admits_failure(remarks), len(earlier)
    is_strict = is_claim or has_failed or "negation" in "".join(remarks[: turn - 1])
    is_shown = leads_in and only_shows(classes[turn - 1], is_strict, *classes[turn : turn + 1])
    if is_shown or "example" in "".join(remarks) or "retraction" in "".join(remarks[turn:]):
        return "not_the_answer"
    return "contradicted" if has_failed else ""
