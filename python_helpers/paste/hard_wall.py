# Hardwall 0.2.0 hard_wall, for a Python Code node set to Run Once for All Items.
# Stops a task that is past its budget. Follow it with an IF on {{ $json.hardwall.ok }}:
# true goes to the agent, and false to a last node that returns the refusal.
# Your workflow must supply attempt. To have attempts counted for you, use guard.json.

MAX_ATTEMPTS = 2  # The last attempt that gets through.
REQUIRED = []  # Fields needed beside the task, like ["order_id"].
LANGUAGE = "en"  # The language of a refusal: "en" or "es".

# Nothing below this line needs editing.
# How much of the original text a refusal keeps.
MAX_RAW_CHARACTERS = 2000
# The words with which a task may open to state its attempt.
ATTEMPT_WORDS = ["attempt", "intento"]
# Why a task was refused, by reason code and language.
WALL_SUMMARIES = {
    "attempts_exceeded": {
        "en": "Attempt {0} is past the limit of {1}. Delegate no more; escalate to a person.",
        "es": "El intento {0} supera el límite de {1}. No delegues más; escala a una persona.",
    },
    "unreadable_attempt": {
        "en": "The attempt must be a whole number from 1, but it is {0}. Escalate to a person.",
        "es": "El intento debe ser un entero desde 1, pero es {0}. Escala a una persona.",
    },
    "missing_fields": {
        "en": "The specialist cannot start without: {0}.",
        "es": "El especialista no puede empezar sin: {0}.",
    },
}

def check_language(language):
    if language not in ("en", "es"):
        raise ValueError(f'The language must be "en" or "es", but it is {language!r}.')

def whole_characters(text):
    """Replace half an emoji with U+FFFD: n8n fails a node whose result holds a lone surrogate."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

def attempt_number(claim):
    """A claim as a whole number from 1, or 0 if it is unreadable."""
    if isinstance(claim, str) and claim.strip().isascii() and claim.strip().isdigit():
        claim = int(claim.strip().lstrip("0")[:15] or 0)
    is_number = isinstance(claim, (int, float)) and not isinstance(claim, bool)
    return int(min(claim, 10**15)) if is_number and claim >= 1 and claim % 1 == 0 else 0

def opening_claims(task):
    """The attempt in a task that opens with "Attempt 2 of 2:", "Attempt 2/2:" or "Attempt 2:"."""
    head = task.lstrip(" \t\r\n*#[(")[:80].lower()
    for mark in (":", "\n", ". ", ", ", " - ", *"–—;*()]"):
        head = head.partition(mark)[0]
    words = head.replace("/", " of ").replace("#", " ").split()
    counted = len(words) == 4 and words[2] in ("of", "de") and words[3].isdecimal()
    numbered = not words[1][3:].isalpha() if counted else len(words) == 2 and words[1].isdecimal()
    return words[1:2] if numbered and words[0] in ATTEMPT_WORDS else []

def check_attempt(item, max_attempts=2, *, required=(), language="en"):
    """The item with `hardwall.ok` true if its specialist may run; otherwise a refusal."""
    check_language(language)
    if isinstance(max_attempts, str) or not attempt_number(max_attempts):
        raise ValueError(f"Max attempts must be a whole number from 1, not {max_attempts!r}.")
    if not isinstance(required, (list, tuple)) or not all(isinstance(n, str) for n in required):
        raise ValueError(f'Required fields must be a list like ["order_id"], not {required!r}.')
    fields = item if isinstance(item, dict) else {"task": item}
    task = text if isinstance(text := fields.get("task", fields.get("query")), str) else ""
    claims = [1 if fields.get("attempt") is None else fields["attempt"], *opening_claims(task)]
    attempt = max(map(attempt_number, claims))
    unreadable = [repr(claim)[:60] for claim in claims if not attempt_number(claim)]
    blank = [name for name in required if fields.get(name) is None or not str(fields[name]).strip()]
    absent = list(dict.fromkeys(([] if task.strip() else ["task"]) + blank))
    reason, keyword, detail = "missing_fields", "required", ", ".join(absent)
    if unreadable:
        reason, keyword, detail, absent = "unreadable_attempt", "type", unreadable[0], []
    elif attempt > max_attempts:
        reason, keyword, detail, absent = "attempts_exceeded", "maximum", str(attempt), []
    elif not absent:
        return {**fields, "hardwall": {"ok": True, "repairs": [], "attempt": attempt}}
    why = WALL_SUMMARIES[reason][language].replace("{1}", str(max_attempts)).replace("{0}", detail)
    found = [{"path": path, "keyword": keyword, "message": why} for path in absent or ["attempt"]]
    report = {"ok": False, "reason": reason, "violations": found, "raw": task[:MAX_RAW_CHARACTERS]}
    status = "pending_info" if absent else "needs_human"
    return {"status": status, "summary": why, "data": {}, "missing": absent, "hardwall": report}

def sendable(value):
    if isinstance(value, dict):
        return {whole_characters(key): sendable(member) for key, member in value.items()}
    if isinstance(value, list):
        return [sendable(member) for member in value]
    return whole_characters(value) if isinstance(value, str) and not value.isascii() else value

def for_each(items, helper):
    """One item out for each item in, linked to it and with its binary data."""
    if callable(items) or any(map(callable, items)):  # n8n 1's older Python passes JsProxy.
        raise TypeError("On n8n 1, set this node's Language to Python (Native).")
    made = [{"json": helper(it["json"]), "pairedItem": {"item": n}} for n, it in enumerate(items)]
    files = [{key: item[key] for key in ["binary"] if key in item} for item in items]
    return [sendable(result | file) for result, file in zip(made, files, strict=True)]

handle = lambda fields: check_attempt(fields, MAX_ATTEMPTS, required=REQUIRED, language=LANGUAGE)
return for_each(_items, handle)
