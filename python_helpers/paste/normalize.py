# Hardwall 0.1.0 normalize, for a Python Code node set to Run Once for All Items.
# Turns whatever a specialist said into the contract: status, summary, data and missing.
# A reply that cannot be read comes out as needs_human, with the reason under hardwall.
# Set On Error to Continue on the agent before it, so that its errors arrive here too.

LANGUAGE = "en"  # The language of a refusal: "en" or "es".
REPLY_FIELD = ""  # The field that holds the reply. "" finds it by itself.
true, false, null = True, False, None  # Lets a schema be pasted as JSON.

# To check data, paste full/normalize.py instead.
DATA_SCHEMA = None

# Nothing below this line needs editing.

# --- Tables that Hardwall's Python and its nodes share.

# The statuses of the contract. No synonym is accepted.
STATUSES = ["resolved", "pending_info", "out_of_scope", "needs_human"]
# The statuses that end a topic.
TERMINAL_STATUSES = ["pending_info", "needs_human"]
# The fields of the contract.
CONTRACT_FIELDS = ["status", "summary", "data", "missing"]
# Summaries that only repeat a prompt's template, like one written in <angle> or [square] brackets.
PLACEHOLDER_SUMMARIES = ["...", "…", "string", "summary", "resumen"]
# The largest reply that is read: 5 MB of UTF-8.
MAX_REPLY_BYTES = 5242880
# The deepest nesting of objects and lists that is read.
MAX_REPLY_DEPTH = 100
# How many times a reply may have been encoded as text inside text.
MAX_ENCODINGS = 8
# How much of the original text a refusal keeps.
MAX_RAW_CHARACTERS = 2000
# The keys under which n8n and the providers put a reply.
WRAPPER_KEYS = [
    "output", "response", "text", "content", "message", "choices", "candidates", "parts",
    "output_text", "completion", "generations", "kwargs", "result", "json", "body",
    "generated_text", "answer", "value",
]
# The keys under which an envelope may nest the report of how a reply ended.
METADATA_KEYS = [
    "response_metadata", "generationInfo", "additional_kwargs", "metadata", "promptFeedback",
]
# Parts of an envelope that are not the model's answer, by key and lower-case value.
PASSED_OVER = {
    "type": {
        "reasoning": [
            "reasoning", "thinking", "redacted_thinking", "reasoning_text", "summary_text",
        ],
        "other": [
            "tool_result", "function_call_output", "web_search_call", "file_search_call",
            "code_interpreter_call", "mcp_call", "server_tool_use", "web_search_tool_result",
            "mcp_tool_use", "mcp_tool_result", "input_text", "human", "tool", "system",
        ],
    },
    "thought": {"reasoning": ["true"]},
    "role": {"other": ["user", "system", "developer", "tool", "function"]},
    "id": {"other": ["humanmessage", "systemmessage", "toolmessage", "functionmessage"]},
}
# The keys under which a provider says why the model stopped.
ENDING_KEYS = [
    "finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "stop_type",
]
# What those keys may say, in lower case. Any other ending counts as a cut.
ENDINGS = {
    "finished": [
        "", "stop", "end_turn", "endturn", "stop_sequence", "stopsequence", "eos", "eos_token",
        "end", "complete", "completed", "word",
    ],
    "declined": [
        "content_filter", "content_filtered", "refusal", "safety", "recitation", "blocklist",
        "prohibited_content", "spii", "guardrail_intervened",
    ],
    "tool_call": ["tool_calls", "tool_use", "function_call", "malformed_function_call"],
    "agent_error": ["error"],
}
# Other reports that the text is not a finished answer, by key and lower-case value.
REFUSING_VALUES = {
    "done": {"truncated": ["false"]},
    "status": {
        "truncated": ["incomplete", "in_progress", "cancelled"], "agent_error": ["failed", "error"],
    },
    "isError": {"agent_error": ["true"]},
    "is_error": {"agent_error": ["true"]},
    "success": {"agent_error": ["false"]},
    "type": {"tool_call": ["tool_use", "tool_call", "function_call"], "declined": ["refusal"]},
}
# The keys of an envelope that, when not empty, mean that it holds no answer.
REFUSING_KEYS = {
    "error": "agent_error", "errorMessage": "agent_error", "refusal": "declined",
    "incomplete_details": "truncated", "tool_calls": "tool_call", "function_call": "tool_call",
    "functionCall": "tool_call", "toolUse": "tool_call", "arguments": "tool_call",
    "tool": "tool_call", "tool_name": "tool_call", "blockReason": "declined",
    "hardwall_absent_field": "field_not_found",
}
# The keys under which a provider puts reasoning beside the answer.
REASONING_KEYS = ["reasoning", "reasoning_content", "reasoningContent", "thinking"]
# How the tags that open and close reasoning begin, in lower case and with no namespace.
REASONING_TAGS = {
    "<think": "</think", "<thought": "</thought", "<reasoning": "</reasoning",
    "<reflection": "</reflection", "<analysis": "</analysis", "<scratch": "</scratch",
    "<inner_": "</inner_", "<|think": "<|/think", "[think]": "[/think]", "◁think▷": "◁/think▷",
    "```think": "```\n", "<|channel|>analysis": "<|channel|>final",
    "<|channel>thought": "<channel|>", "<details type=\"reasoning\"": "</details>",
    "<|begin_of_thought": "<|end_of_thought", "<|start_thinking": "<|end_thinking",
    "<plan>": "</plan>", "<planning": "</planning", "<rationale": "</rationale",
    "<razona": "</razona", "<pensa": "</pensa", "<reflexión": "</reflexión",
    "<reflexion": "</reflexion", "<análisis": "</análisis", "<analisis": "</analisis",
    "<borrador": "</borrador",
}
# The closing tags that show nothing unless their opening tag was seen.
AMBIGUOUS_CLOSERS = ["```\n", "</details>"]
# Reasoning that some servers put at the very start of a text, and what ends it.
REASONING_OPENINGS = {
    "Thinking...": "...done thinking.", "analysis": "assistantfinal", "Thought:": "Final Answer:",
}
# Signs that the JSON beside them belongs to a tool call written out as text. Every part must occur,
# in lower case.
TOOL_CALL_MARKS = [
    ["\ncalling tools:"], ["\ncalling ", " with input:"], ["\n, result: "], ["}, result: "],
    ["\naction input:"], ["\nobservation:", "\nfinal answer:"], ["\nobservation:", "\nthought:"],
    ["\ntool result:"], ["[used tools:"], ["[tool_"], ["[tool call"], ["[tool result"], ["<tool_"],
    ["<tool>"], ["<toolcall"], ["<invoke "], ["<function="], ["<function_"], ["<function>"],
    ["<|python_tag|>"], ["<|tool"], ["<｜tool"], ["<｜dsml｜"], ["<|channel|>commentary"],
    ["```tool_"], ["\nfunctions."], ["to=functions."], ["default_api."], ["\ntool ", " returned:"],
]
# Parts of n8n's own messages, in lower case. They may quote a contract, which is then not an
# answer.
ENGINE_MESSAGES = {
    "max_iterations": ["agent stopped due to", "max iterations ("],
    "agent_error": [
        "there was an error: \"", "error during node execution", "error executing tool",
        "error in sub-node", "problem in node", "failed to parse. text:",
        "could not parse llm output", "doesn't fit required format", "tool input did not match",
        "workflow did not return a response",
    ],
}
# How a text with no JSON in it begins when it is an error, in lower case.
ERROR_OPENINGS = ["error: ", "there was an error"]
# Why a reply was refused, by reason code and language.
REFUSAL_SUMMARIES = {
    "empty": {"en": "The specialist returned nothing.", "es": "El especialista no devolvió nada."},
    "prose": {
        "en": "The specialist answered in prose, with no JSON result.",
        "es": "El especialista respondió con texto libre, sin un resultado JSON.",
    },
    "truncated": {
        "en": "The specialist's reply was cut short.",
        "es": "La respuesta del especialista llegó cortada.",
    },
    "malformed": {
        "en": "The specialist's JSON is too broken to read without guessing.",
        "es": "El JSON del especialista está tan dañado que habría que adivinarlo.",
    },
    "conflicting": {
        "en": "The specialist gave two different answers.",
        "es": "El especialista dio dos respuestas distintas.",
    },
    "reasoning_only": {
        "en": "The specialist reasoned but gave no final answer.",
        "es": "El especialista razonó, pero no dio una respuesta final.",
    },
    "tool_call": {
        "en": "The specialist returned a tool call instead of an answer.",
        "es": "El especialista devolvió una llamada a herramienta en vez de una respuesta.",
    },
    "schema_echo": {
        "en": "The specialist repeated the format instead of filling it in.",
        "es": "El especialista repitió el formato en vez de rellenarlo.",
    },
    "wrong_shape": {
        "en": "The specialist's reply does not have the expected fields.",
        "es": "La respuesta del especialista no tiene los campos esperados.",
    },
    "unknown_status": {
        "en": "The specialist's status is not one of the four allowed.",
        "es": "El estado que dio el especialista no es uno de los cuatro permitidos.",
    },
    "no_summary": {
        "en": "The specialist did not say what happened.",
        "es": "El especialista no dijo qué ocurrió.",
    },
    "resolved_with_missing": {
        "en": "The specialist claimed success while something is still missing.",
        "es": "El especialista dio el caso por resuelto aunque todavía falta algo.",
    },
    "invalid_data": {
        "en": "The specialist's data does not match its schema.",
        "es": "Los datos del especialista no cumplen su esquema.",
    },
    "bad_number": {
        "en": "The specialist's reply holds a number that JSON cannot carry.",
        "es": "La respuesta del especialista trae un número que JSON no admite.",
    },
    "max_iterations": {
        "en": "The specialist reached its Max Iterations before it finished.",
        "es": "El especialista llegó a su límite de iteraciones antes de terminar.",
    },
    "agent_error": {
        "en": "The specialist failed with an error.", "es": "El especialista falló con un error.",
    },
    "declined": {
        "en": "The specialist's model or its provider declined to answer.",
        "es": "El modelo del especialista, o su proveedor, se negó a responder.",
    },
    "field_not_found": {
        "en": "The item lacks the field that should hold the specialist's reply.",
        "es": "Al ítem le falta el campo que debería traer la respuesta del especialista.",
    },
    "too_large": {
        "en": "The specialist's reply is larger than the limit of 5 MB.",
        "es": "La respuesta del especialista supera el límite de 5 MB.",
    },
    "too_deep": {
        "en": "The specialist's reply is nested past the limit of 100 levels or 8 encodings.",
        "es": "La respuesta del especialista supera el límite de 100 niveles u 8 codificaciones.",
    },
}
# What follows each of those summaries. A specialist may have acted before its reply went wrong.
REFUSAL_ENDINGS = {
    "en": " A person must check what was done.", "es": " Una persona debe comprobar qué se hizo.",
}
# Every repair that a report can name.
REPAIR_NAMES = [
    "envelope", "double_encoded", "code_fence", "surrounding_text", "reasoning", "tool_transcript",
    "stray_closer", "last_brace", "repeated_answer", "single_quotes", "smart_quotes",
    "unescaped_quotes", "unquoted_key", "unquoted_status", "python_literal", "comment",
    "trailing_comma", "missing_comma", "control_character", "odd_space", "odd_escape",
    "lone_surrogate", "long_integer", "key_case", "status_spelling", "absent_field",
    "field_as_text", "extra_keys", "forged_report",
]
# Every reason that a refusal by the reader, the wall or the guard can give.
KNOWN_REASONS = [
    "empty", "prose", "truncated", "malformed", "conflicting", "reasoning_only", "tool_call",
    "schema_echo", "wrong_shape", "unknown_status", "no_summary", "resolved_with_missing",
    "invalid_data", "bad_number", "max_iterations", "agent_error", "declined", "field_not_found",
    "too_large", "too_deep", "attempts_exceeded", "unreadable_attempt", "missing_fields",
    "already_rejected", "max_attempts", "max_delegations", "max_out_of_scope", "max_calls",
    "max_calls_per_tool", "max_same_results", "max_retries",
]

# --- Finds where a quoted text ends, also when the quotes inside it were not escaped.

QUOTES = "\"'“‘"
SPACES = " \n\r\t"

def fold_quotes(text):
    """A copy of the same length in which every typographic quote closes with itself."""
    if text.isascii():
        return text
    return text.replace("”", "“").replace("„", "“").replace("’", "‘")

def next_quote(text, quote, position):
    """The position of the next `quote` that is not escaped, or the length of the text."""
    while True:
        end = text.find(quote, position)
        if end < 0:
            return len(text)
        before = end
        while before > position and text[before - 1] == "\\":
            before -= 1
        if (end - before) % 2 == 0:
            return end
        position = end + 1

def after_spaces(text, position):
    while position < len(text) and text[position] in SPACES:
        position += 1
    return position

def word_end(text, position):
    """Where a key or a literal written without quotes ends."""
    while position < len(text) and (text[position].isalnum() or text[position] in "_$-"):
        position += 1
    return position

def key_starts(text, position):
    """Whether a key and its colon stand at this position."""
    if position < len(text) and text[position] in QUOTES:
        end = next_quote(text, text[position], position + 1) + 1
    else:
        end = word_end(text, position)
    return end > position and text.startswith(":", after_spaces(text, end))

def quote_ends_value(text, end, closer):
    """Whether what follows the quote at `end` carries on the object or list around it."""
    position = after_spaces(text, end + 1)
    following = text[position : position + 1]
    if following in ("", closer):
        return True
    if following == ",":
        position = after_spaces(text, position + 1)
        return (
            closer == "]"
            or text[position : position + 1] in ("", "}", "/", "#")
            or key_starts(text, position)
        )
    # Before a comment or in place of a comma, a closing quote has a gap after it and none before.
    has_gap = position > end + 1 and text[end - 1] not in SPACES
    if text.startswith(("//", "/*", "#"), position):
        # `"order "#5" shipped"` looks like a comment, but its line goes on to close the text.
        quotes = text[position : position + 300].split("\n")[0].split("*/")[0].count(text[end])
        return quotes == 0 or (has_gap and quotes % 2 == 0)
    return closer == "}" and has_gap and following in QUOTES and key_starts(text, position)

def lenient_end(text, start, closer):
    """Where the text opened at `start` ends, given that quotes in it may be unescaped.

    A quote inside must be one of a pair, an inch mark or an apostrophe. Any other could as well
    be the end of the text followed by damage, so there is no single reading.
    """
    quote = text[start]
    end = start
    quoting = False
    if text.startswith(quote * 3, start):
        raise ValueError("malformed", start)
    while True:
        end = next_quote(text, quote, end + 1)
        if not quoting and quote_ends_value(text, end, closer):
            return end
        before, after = text[end - 1], text[end + 1]
        value = after_spaces(text, end + 2)
        if after == ":" and text[value] in QUOTES + "{[":
            raise ValueError("malformed", end)
        apostrophe = quote in "'‘" and before.isalnum()
        if apostrophe and after.isalnum():
            continue
        if quoting:
            if before in SPACES and after.isalnum():
                raise ValueError("malformed", end)
            quoting = False
        elif apostrophe or before.isdecimal() or (before in SPACES and after in SPACES):
            continue
        elif after in SPACES or after in ",:]}" or before == "{":
            raise ValueError("malformed", end)
        else:
            quoting = True

# --- Finds the parts of a text that are not its answer: reasoning, and transcripts of tool calls.

CLOSING_TAGS = tuple(tag for tag in REASONING_TAGS.values() if tag not in AMBIGUOUS_CLOSERS)
# n8n's memory stores a turn as "[Used tools: ...] answer", and models copy that.
TRANSCRIPT_TAG = "[used tools:"
ALL_TAGS = (*REASONING_TAGS, *CLOSING_TAGS, TRANSCRIPT_TAG)

def lower_in_place(text):
    """İ is the one character that would get longer, and so move what follows it."""
    return text.replace("İ", "I").lower()

def tag_at(text, position):
    """The known tag that starts here, if any, and its namespace, as in <mm:think>."""
    head = text[position : position + 40].lower()
    space = ""
    if head[0] == "<" and ":" in head:
        name = head.partition(":")[0].lstrip("</")
        space = name + ":" if name.isalnum() else ""
        head = head.replace(space, "", 1)
    return next(filter(head.startswith, ALL_TAGS)) if head.startswith(ALL_TAGS) else "", space

def tag_end(text, position):
    """The end of a tag of which the start, up to `position`, has been read."""
    rest, bracket, _ = text[position : position + 20].partition(">")
    is_rest = bracket and not lower_in_place(rest).strip("abcdefghijklmnopqrstuvwxyz_| ")
    return position + len(rest) + 1 if is_rest else position

def reasoning_end(text, start, tag, space):
    """Where the reasoning that this tag opens ends, or -1. It looks no further than it must."""
    closer = REASONING_TAGS[tag].replace("/", "/" + space)
    width = 256
    while True:
        offset = lower_in_place(text[start : start + width]).find(closer, len(tag))
        if offset >= 0:
            return tag_end(text, start + offset + len(closer))
        if start + width >= len(text):
            return -1
        width *= 4

def leading_reasoning_end(text):
    """Where reasoning with no tags ends, or 0 if the text does not open with any."""
    for opening, closer in REASONING_OPENINGS.items():
        if text.startswith(opening) and closer in text:
            return text.find(closer) + len(closer)
    return 0

def transcript_end(text, start):
    depth = 0
    for position in range(start, len(text)):
        if text[position] in "[]":
            depth += 1 if text[position] == "[" else -1
            if not depth:
                return position + 1
    raise ValueError("tool_call")

def broken_draft_end(text, start, failed_at):
    """The closing tag which shows that broken JSON was a draft inside reasoning; otherwise -1."""
    end = max(map(lower_in_place(text).rfind, CLOSING_TAGS))
    # Within a line of the broken JSON, the tag may be part of a text that the JSON quotes.
    return end if end >= failed_at or (end > start and text[end - 1] == "\n") else -1

def check_language(language):
    if language not in ("en", "es"):
        raise ValueError(f'The language must be "en" or "es", but it is {language!r}.')

def refuse_data_schema(data_schema):
    if data_schema is not None:
        advice = "Paste python_helpers/paste/full/normalize.py in its place"
        raise ValueError(f"This short snippet cannot check a DATA_SCHEMA. {advice}.")

# --- Judges the text that stands around the JSON in a reply.

def engine_reason(prose):
    """The reason code if the prose holds one of n8n's own messages, and otherwise nothing."""
    lower = prose.lower()
    for reason, messages in ENGINE_MESSAGES.items():
        for message in messages:
            if message in lower:
                return reason
    return ""

def refuse_foreign_prose(prose):
    """JSON beside one of n8n's messages or a written-out tool call is not the model's answer."""
    lower = "\n" + prose.lower()
    reason = engine_reason(lower)
    if reason:
        raise ValueError(reason)
    for marks in TOOL_CALL_MARKS:
        if marks[0] in lower and marks[-1] in lower:
            raise ValueError("tool_call")

def continues_object(stretch, has_closer):
    """Whether the prose after a value is really the rest of an object that closed early."""
    rest = stretch.lstrip(SPACES + "}]")
    member = rest.lstrip(SPACES + ",")
    is_quoted = member.startswith(('"', "'", "“"))
    if rest[:1] == "," and is_quoted:
        return True
    # ", then:" is ordinary prose unless a brace is left over too.
    if is_quoted or (rest[:1] == "," and has_closer) or member.startswith(("missing", "data")):
        return key_starts(member, 0) or '"}' in "".join(rest.split())
    return "}" in rest and '"}' in "".join(rest.split())

def opens_object(stretch, clues):
    """Whether the prose before a value is really the start of an object that holds the value."""
    label = stretch.rstrip()
    if not label.endswith(":"):
        return False
    brace = label.rfind("{")
    inside = label[brace + 1 :].lower() if brace > label.rfind("}") else ""
    has_clue = bool(inside) and any(clue in inside for clue in clues)
    return has_clue or inside[:1].isalnum() or label.endswith("\ndata:")

def holds_loose_members(stretch):
    """Whether the prose has a comma, a quoted key and a colon, as only an object has."""
    for quote in "\"'“":
        end = stretch.find(quote + ":")
        while end >= 0:
            start = stretch.rfind(quote, max(end - 80, 0), end)
            if start > 0 and stretch[max(start - 80, 0) : start].rstrip().endswith(","):
                return True
            end = stretch.find(quote + ":", end + 1)
    return False

def without_fences(prose):
    """The prose without the marks that open and close a Markdown code block."""
    pieces = prose.replace("~~~", "```").split("```")
    for index in range(1, len(pieces)):
        piece = pieces[index].lstrip("`~")
        pieces[index] = piece[4:].lstrip("5c") if piece[:4].lower() == "json" else piece
    return "".join(pieces).strip()

def without_quote_marks(text):
    """If the first object opens in a Markdown block quote, the text without that quote's marks."""
    start = text.rfind("\n", 0, text.find("{") + 1) + 1
    if text[start : start + 1] != ">" or "{" not in text:
        return text
    lines = text[start:].split("\n")
    for index, line in enumerate(lines):
        if line[:1] != ">":
            rest = "".join(lines[index:])
            if rest.strip() and "{" not in rest:
                # The model goes on to speak of it, so these are someone else's words.
                raise ValueError("prose")
            break
        lines[index] = line[1:].removeprefix(" ")
    return text[:start] + "\n".join(lines)

def check_prose(stretches, clues, repairs):
    """Refuse prose that casts doubt on the JSON beside it, and name the repairs for the rest."""
    prose = "\n".join(stretches)
    words = without_fences(prose)
    if "```" in prose or "~~~" in prose:
        repairs["code_fence"] = True
    if not words.strip(SPACES + '"\ufeff'):
        return
    if not words.strip(SPACES + "}]"):
        repairs["stray_closer"] = True
        return
    refuse_foreign_prose(prose)
    has_closer = "}" in prose
    for index, stretch in enumerate(map(fold_quotes, stretches)):
        precedes_value = index < len(stretches) - 1
        if precedes_value and stretch.endswith("(") and stretch[-2:-1].isalnum():
            raise ValueError("tool_call")
        if (
            holds_loose_members(stretch)
            or (index and continues_object(stretch, has_closer))
            or (precedes_value and opens_object(stretch, clues))
        ):
            raise ValueError("malformed")
    repairs["surrounding_text"] = True

# --- Compare and print JSON values, without the `json` module.

WRITTEN_ESCAPES = {code: f"\\u{code:04x}" for code in [*range(32), *range(127, 160)]} | {
    34: '\\"',
    92: "\\\\",
    10: "\\n",
    13: "\\r",
    9: "\\t",
}

def whole_characters(text):
    """Replace half an emoji with U+FFFD: n8n fails a node whose result holds a lone surrogate."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

def same_json(left, right):
    """Equality as JSON sees it: 1 equals 1.0, but true does not equal 1."""
    if left != right:
        return False
    if isinstance(left, dict):
        return all(same_json(value, right[key]) for key, value in left.items())
    if isinstance(left, list):
        return all(map(same_json, left, right))
    return isinstance(left, bool) == isinstance(right, bool)

def json_pieces(value, limit):
    """The JSON text of a value, piece by piece, so that the caller can stop early."""
    if isinstance(value, str):
        yield '"' + whole_characters(value[:limit]).translate(WRITTEN_ESCAPES) + '"'
    elif isinstance(value, dict):
        yield "{"
        for position, (key, member) in enumerate(value.items()):
            yield ", " if position else ""
            yield from json_pieces(key, limit)
            yield ": "
            yield from json_pieces(member, limit)
        yield "}"
    elif isinstance(value, (list, tuple)):
        yield "["
        for position, member in enumerate(value):
            yield ", " if position else ""
            yield from json_pieces(member, limit)
        yield "]"
    elif value is None or isinstance(value, bool):
        yield "null" if value is None else "true" if value else "false"
    elif isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 2000):
        yield str(value)
    else:
        yield "(a huge number)" if isinstance(value, int) else "(not JSON)"

def show(value, limit=60):
    """A value as JSON text of at most `limit` characters, whatever its size or depth."""
    if isinstance(value, str):
        is_plain = len(value) < limit - 1 and value.isprintable()
        if is_plain and '"' not in value and "\\" not in value:
            return '"' + value + '"'
    elif isinstance(value, (int, float)) and not isinstance(value, bool) and abs(value) < 1e15:
        return str(value)
    text = ""
    try:
        for piece in json_pieces(value, limit):
            text += piece
            if len(text) > limit:
                break
    except RecursionError:
        text += "…"
    return text if len(text) <= limit else text[: limit - 1] + "…"

# --- Reads what n8n and the providers say about a reply in the objects they wrap it in.

def marked_as(envelope, table):
    """What the table says of the first of its keys and values that the envelope holds."""
    for key, value in envelope.items():
        if key in table:
            # LangChain's id is a path that ends in the kind of message.
            mark = value[-1] if isinstance(value, list) and value else value
            for meaning, values in table[key].items():
                if isinstance(mark, (str, bool)) and str(mark).lower() in values:
                    return meaning
    return ""

def is_text_block(block):
    """Whether this is a piece of the answer's text, which providers may split at any character."""
    return (
        isinstance(block, dict)
        and isinstance(block.get("text"), str)
        and block.get("type", "text") in ("text", "output_text")
        and not marked_as(block, PASSED_OVER)
    )

def envelope_fault(envelope):
    """The reason code if the envelope reports a cut or a failure, and its message if it has one."""
    for key, value in envelope.items():
        if value and key in REFUSING_KEYS:
            message = value.get("message") if isinstance(value, dict) else value
            message = message if isinstance(message, str) else ""
            reason = REFUSING_KEYS[key]
            return (reason == "agent_error" and engine_reason(message)) or reason, message
        if key in ENDING_KEYS and isinstance(value, str):
            meanings = [meaning for meaning, said in ENDINGS.items() if value.lower() in said]
            if meanings != ["finished"]:
                return meanings[0] if meanings else "truncated", ""
        if key in METADATA_KEYS and isinstance(value, dict):
            fault = envelope_fault(value)
            if fault[0]:
                return fault
    return marked_as(envelope, REFUSING_VALUES), ""

def looks_like_schema(value):
    return isinstance(value.get("properties"), dict) and (
        value.get("type") == "object" or "$schema" in value or len(value) == 1
    )

# --- Turns what stands between two quotes into the text it means.

JSON_ESCAPES = {'"': '"', "/": "/", "n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
HEX_ESCAPES = {"u": 4, "x": 2, "U": 8}

def note_lone_surrogates(text, repairs):
    whole = text if text.isascii() else whole_characters(text)
    if whole.count("\ufffd") != text.count("\ufffd"):
        repairs["lone_surrogate"] = True
    return whole

def unescape(written, position, repairs):
    """Read JSON's and Python's escapes. A backslash that starts neither stays a backslash."""
    parts = []
    letter_escapes = "\\\\" in written
    stray_backslashes = False
    for run in written.split("\\\\"):
        chunks = run.split("\\")
        for index in range(1, len(chunks)):
            chunk = chunks[index]
            letter = chunk[:1]
            if letter in JSON_ESCAPES:
                chunks[index] = JSON_ESCAPES[letter] + chunk[1:]
                letter_escapes = letter_escapes or letter.isalpha()
                continue
            width = HEX_ESCAPES.get(letter, 0)
            digits = chunk[1 : 1 + width]
            is_hex = len(digits) == width > 0 and not digits.strip("0123456789abcdefABCDEF")
            code = int(digits, 16) if is_hex else -1
            # Python writes no printable ASCII this way, so \x64 is part of a path.
            if 0 <= code <= 0x10FFFF and not (letter == "x" and 32 <= code < 127):
                chunks[index] = chr(code) + chunk[1 + width :]
                if letter == "u":
                    continue
            elif letter not in ("'", "“", "”", "‘", "’"):
                chunks[index] = "\\" + chunk
                stray_backslashes = stray_backslashes or letter not in "_$*#()[]"
            repairs["odd_escape"] = True
        parts.append("".join(chunks))
    if stray_backslashes and letter_escapes:
        # In C:\docs\new, \d shows that \n may not be a line break.
        raise ValueError("malformed", position)
    return note_lone_surrogates("\\".join(parts), repairs)

# --- Applies a helper to n8n's items.

def sendable(value):
    if isinstance(value, dict):
        return {whole_characters(key): sendable(member) for key, member in value.items()}
    if isinstance(value, list):
        return [sendable(member) for member in value]
    return whole_characters(value) if isinstance(value, str) and not value.isascii() else value

def for_each(items, helper):
    """One item out for each item in, linked to it and with its binary data."""
    if callable(items) or any(map(callable, items)):  # As they are in n8n 1's older Python.
        raise TypeError("On n8n 1, set this node's Language to Python (Native).")
    made = [{"json": helper(it["json"]), "pairedItem": {"item": n}} for n, it in enumerate(items)]
    files = [{key: item[key] for key in ["binary"] if key in item} for item in items]
    return [sendable(result | file) for result, file in zip(made, files, strict=True)]

def field_values(fields, name):
    """A list of the value at a name such as "body.reply", which is empty if there is none."""
    value = fields
    for step in [name] if name in fields else name.split("."):
        if not isinstance(value, dict) or step not in value:
            return []
        value = value[step]
    return [value]

def reply_in(fields, name):
    """The whole item, or the named field with what the item says of how the reply ended."""
    found = field_values(fields, name) if name else []
    if found:
        return {"output": found[0]} | {k: fields[k] for k in [*ENDING_KEYS, "error"] if k in fields}
    # A failed agent leaves an error in place of the field, and an earlier helper its own result.
    if not name or fields.get("error") or "hardwall" in fields:
        return fields or None
    return {"hardwall_absent_field": f"No field {show(name)} in {show(fields, MAX_RAW_CHARACTERS)}"}

def take_in(reply, repairs):
    # What normalising adds to a reply must not push it past the limit the second time.
    room = MAX_REPLY_BYTES + (1024 if isinstance(reply, dict) and "hardwall" in reply else 0)

    def copy(value, depth):
        nonlocal room
        if isinstance(value, str):
            if len(value) <= room and not value.isascii():
                try:
                    room -= len(value.encode()) - len(value)
                except UnicodeEncodeError:
                    return copy(note_lone_surrogates(value, repairs), depth)
            room -= len(value) or 1
        else:
            room -= 1
        if room < 0:
            raise ValueError("too_large")
        if value is None or isinstance(value, str):
            return value
        if isinstance(value, (int, float)):
            if value - value != 0 or (isinstance(value, int) and value.bit_length() > 13300):
                raise ValueError("bad_number")
            return value
        if depth > MAX_REPLY_DEPTH:
            raise ValueError("too_deep")
        if isinstance(value, (list, tuple)):
            return [copy(member, depth + 1) for member in value]
        if not isinstance(value, dict) or not all(isinstance(key, str) for key in value):
            raise ValueError("wrong_shape")
        members = {copy(key, depth): copy(member, depth + 1) for key, member in value.items()}
        if len(members) != len(value):
            raise ValueError("conflicting")
        return members

    return copy(reply, 1)

# --- Reads one JSON value, and the dialects of JSON that models write, noting each repair.

JSON_WORDS = {"true": True, "false": False, "null": None}

def skip_gap(text, position, parse):
    """Skip spaces and comments."""
    while True:
        char = text[position]
        if char in SPACES:
            position += 1
        elif char not in "#/\\\xa0\ufeff\u200b\u3000":
            return position
        elif char == "#" or (char == "/" and text[position + 1] in "/*"):
            ending = "*/" if text.startswith("/*", position) else "\n"
            end = text.find(ending, position + len(ending))
            comment = text[position:end].rstrip(", \r") if end >= 0 else ""
            # In `"a 27", #2 in stock",` the comment is really the rest of a text.
            if comment.lstrip("/*# ").startswith(("...", "…")):
                # "// ... 40 more" stands for members that the model left out.
                raise ValueError("truncated", end)
            before = text[max(position - 9, 0) : position].rstrip(", ")
            if comment.endswith('"') and (comment.count('"') % 2 or before.endswith(' "')):
                raise ValueError("malformed", end)
            position = end + len(ending) if end >= 0 else len(text)
            parse["repairs"]["comment"] = True
        elif char == "/" or (char == "\\" and text[position + 1] not in "nrt"):
            return position
        else:
            position += 2 if char == "\\" else 1
            parse["repairs"]["odd_space"] = True

def parse_string(text, position, closer, parse):
    """Read a quoted text. `closer` ends the object or list around it, and is empty for a key."""
    quote = text[position]
    end = text.find(quote, position + 1)
    if end < 0 or text[end - 1] == "\\":
        end = next_quote(text, quote, position + 1)
    if closer and parse["lenient"]:
        strict_end, end = end, lenient_end(text, position, closer)
        if end != strict_end:
            parse["repairs"]["unescaped_quotes"] = True
    if text[end] != '"':
        parse["repairs"]["single_quotes" if quote == "'" else "smart_quotes"] = True
    value = parse["original"][position + 1 : end]
    if not value.isprintable() and min(value) < " ":
        parse["repairs"]["control_character"] = True
    if "\\" in value:
        value = unescape(value, end, parse["repairs"])
    return value, end + 1

def parse_number(text, position, parse):
    end = position + 1
    while text[end] in "0123456789.eE+-":
        end += 1
    written = text[position:end]
    digits = written.removeprefix("-")
    # 00731 could be a number or a code, so it has no single reading.
    if not digits[:1].isdigit() or (digits[0] == "0" and digits[1:2].isdigit()):
        raise ValueError("bad_number" if text.startswith("-Inf", position) else "malformed", end)
    if digits.isdigit():
        if len(digits) > 15:
            if len(digits) > 4000:
                raise ValueError("bad_number", end)
            # n8n would round it, and with it an order or card number.
            if parse["in_n8n"] and int(digits) > 2**53:
                parse["repairs"]["long_integer"] = True
                return written, end
        return int(written), end
    try:
        number = float(written)
    except ValueError:
        raise ValueError("malformed", end) from None
    if "." in digits and not digits.partition(".")[2][:1].isdigit():
        raise ValueError("malformed", end)
    if number - number != 0:
        raise ValueError("bad_number", end)
    return number, end

def parse_word(text, position, parse):
    end = word_end(text, position)
    word = text[position:end]
    if word in JSON_WORDS:
        return JSON_WORDS[word], end
    if word.lower() in JSON_WORDS or word == "None":
        parse["repairs"]["python_literal"] = True
        return JSON_WORDS.get(word.lower()), end
    if word in STATUSES and text[max(position - 12, 0) : position].rstrip().endswith(":"):
        parse["repairs"]["unquoted_status"] = True
        return word, end
    if end == len(text):
        raise ValueError("truncated", end)
    raise ValueError("bad_number" if word in ("NaN", "nan", "Infinity") else "malformed", position)

def parse_key(text, position, parse):
    """Read a key and its colon."""
    if text[position] in QUOTES:
        key, end = parse_string(text, position, "", parse)
    else:
        end = word_end(text, position)
        key = text[position:end]
        parse["repairs"]["unquoted_key"] = True
    if text[end] != ":":
        end = skip_gap(text, end, parse)
    if text[end] != ":" or text[position] == ":":
        raise ValueError("malformed", end)
    return key, end + 1

def lacks_only_last_brace(text, position):
    """Whether the text stops here, after a value that cannot have been cut in the middle."""
    rest = text[position : position + 200].lstrip()
    stops = rest.startswith("```") or (not rest and position + 200 >= len(text))
    may_open_quotation = text[position - 1] == '"' and text[position - 2] in " (:["
    return stops and text[position - 1] in ']}"' and not may_open_quotation

def next_member(text, position, closer, parse):
    """After a value: whether another member follows, and where the reading goes on."""
    end = position
    while text[end] in SPACES:
        end += 1
    if text[end] != closer and text[end] != ",":
        # What looks like a comment after a quote may be more of the same text.
        if text[end] in "#/" and text[position - 1] in QUOTES and not parse["lenient"]:
            raise ValueError("malformed", end)
        end = skip_gap(text, end, parse)
    if text[end] == closer:
        return False, end + 1
    if text[end] == ",":
        end = skip_gap(text, end + 1, parse)
        if text[end] != closer:
            return True, end
        parse["repairs"]["trailing_comma"] = True
        return False, end + 1
    if parse["lenient"] and closer == "}" and text[end] in QUOTES:
        parse["repairs"]["missing_comma"] = True
        return True, end
    raise ValueError("malformed", end)

def parse_object(text, position, depth, parse):
    members = {}
    position = skip_gap(text, position + 1, parse)
    if text[position] == "}":
        return members, position + 1
    more = True
    while more:
        key, position = parse_key(text, position, parse)
        value, position = parse_value(text, position, "}", depth, parse)
        if key in members and not same_json(members[key], value):
            raise ValueError("conflicting", position)
        members[key] = value
        if text[position : position + 3] == ', "':
            position += 2
        elif depth == 1 and not parse["lenient"] and lacks_only_last_brace(text, position):
            parse["repairs"]["last_brace"] = True
            more = False
        else:
            more, position = next_member(text, position, "}", parse)
    return members, position

def parse_list(text, position, depth, parse):
    members = []
    position = skip_gap(text, position + 1, parse)
    if text[position] == "]":
        return members, position + 1
    more = True
    while more:
        value, position = parse_value(text, position, "]", depth, parse)
        members.append(value)
        more, position = next_member(text, position, "]", parse)
    return members, position

def parse_value(text, position, closer, depth, parse):
    if text[position] == " ":
        position += 1
    if text[position] != '"':
        position = skip_gap(text, position, parse)
    char = text[position]
    if char in QUOTES:
        return parse_string(text, position, closer, parse)
    if char in "{[":
        if depth >= MAX_REPLY_DEPTH:
            raise ValueError("too_deep", position)
        return (parse_object if char == "{" else parse_list)(text, position, depth + 1, parse)
    if char in "-0123456789":
        return parse_number(text, position, parse)
    return parse_word(text, position, parse)

def read_value(original, text, start, in_n8n=True):
    """The value at `start`, its end and its repairs, or a `ValueError` of reason and position.

    The first pass ends each text at its first quote, so valid JSON is never reinterpreted.
    """
    failed_at = start
    for lenient in (False, True):
        parse = {"original": original, "repairs": {}, "lenient": lenient, "in_n8n": in_n8n}
        try:
            value, end = parse_value(text, start, "", 0, parse)
        except IndexError:
            raise ValueError("truncated", len(text)) from None
        except ValueError as failure:
            if failure.args[0] != "malformed":
                raise
            failed_at = max(failed_at, failure.args[1])
        else:
            return value, end, parse["repairs"]
    raise ValueError("malformed", failed_at)

# --- Splits a text into the JSON values in it and the prose around them, leaving out asides.

def may_open_value(text, position):
    following = text[position + 1 : position + 2]
    if text[position] == "{":
        return following in QUOTES + SPACES + "}/\\_$\xa0" or following.isalnum()
    return text[position] == "[" and following in QUOTES + SPACES + "{[]/\\-0123456789tfnTFN"

def mention_end(text, start, failed_at, clues):
    """Where brackets that did not parse end, if they are part of the prose; otherwise -1.

    Brackets that may be a broken answer are never passed over: what lies in or beside them would
    be taken for the answer. `clues` are the words that give an answer away.
    """
    head = text[start + 1 : failed_at].strip()
    if not head or (text[start] == "{" and head[0] not in QUOTES and ":" not in head):
        return max(failed_at, start + 1)
    if text[start] == "[" and clues[0] and not head.strip("0123456789.,- "):
        return failed_at
    end = text.find("}" if text[start] == "{" else "]", failed_at) + 1
    mention = text[start:end].lower()
    if not end or "{" in mention[1:] or any(clue in mention for clue in clues):
        return -1
    return end

def opens_escaped_json(text, position):
    """Whether JSON starts here that still has the backslashes of a text it was cut from."""
    head = text[position : position + 80].replace("\\n", "").replace("\\r", "").replace("\\t", "")
    head = head.lstrip(SPACES + "{[")
    return head.startswith("\\") and head.lstrip("\\").startswith('"')

def scan_text(original, text, clues, read, encodings):
    """The values with their repairs, the stretches of prose, and the last kind of aside met.

    `text` is `original` with its quotes folded.
    """
    if encodings > MAX_ENCODINGS:
        raise ValueError("too_deep")
    # One search in this copy finds the next place where a value or a tag can start.
    stops = text.replace("[", "{").replace("<", "{").replace("◁", "{").replace("```t", "{``t")
    found = []
    prose = []
    prose_start = leading_reasoning_end(text)
    aside = "reasoning" if prose_start else ""
    position = stops.find("{", prose_start)
    while position >= 0:
        end = position + 1
        tag, space = ("", "") if text[position] == "{" else tag_at(text, position)
        if tag:
            prose.append(original[prose_start:position])
            aside = "tool_transcript" if tag == TRANSCRIPT_TAG else "reasoning"
            if tag == TRANSCRIPT_TAG:
                end = transcript_end(text, position)
            elif tag in REASONING_TAGS:
                end = reasoning_end(text, position, tag, space)
                if end < 0:
                    raise ValueError("truncated" if found else "reasoning_only")
            else:
                # Some chat templates open the reasoning themselves, so only its end shows.
                found, prose, end = [], [], tag_end(text, position + len(tag + space))
            prose_start = end
        elif may_open_value(text, position):
            try:
                value, end, repairs = read(original, text, position)
                values = [(value, repairs)]
            except ValueError as failure:
                reason, failed_at = failure.args
                values = []
                if opens_escaped_json(text, position):
                    end = next_quote(text, '"', position)
                    decoded = unescape(original[position:end], end, {})
                    inner = scan_text(decoded, fold_quotes(decoded), clues, read, encodings + 1)
                    values = [(value, {"double_encoded": True} | more) for value, more in inner[0]]
                    prose += inner[1]
                else:
                    end = mention_end(text, position, failed_at, clues)
                    if end < 0 or reason != "malformed":
                        end = broken_draft_end(text, position, failed_at)
                    if end < 0:
                        raise ValueError(reason) from None
            if values:
                found += values
                prose.append(original[prose_start:position])
                prose_start = end
        position = stops.find("{", end)
    prose.append(original[prose_start:])
    return found, prose, aside

# --- Finds the answers in a reply, through any mix of envelopes, lists, prose and encodings.

ANSWER = "answer"
# Looks a little like an answer, as a quoted tool result or a repeated template does.
DOUBTFUL = "doubtful"
ENVELOPE = "envelope"

def new_reading(target):
    return {"target": target, "repairs": {}, "raw": "", "instead": "empty"}

def whole_scalar(text, read):
    """The text as one quoted text, number or literal, if that is all it is."""
    text = text.strip(SPACES + "\ufeff")
    if not text or text[0] not in QUOTES + "-0123456789tfnTFN":
        return []
    try:
        value, end, repairs = read(text + " ", fold_quotes(text) + " ", 0)
    except ValueError:
        return []
    return [(value, repairs)] if end == len(text) else []

def is_part_of_text(found, reading):
    """Whether a text is wanted, and these are only words of it, such as 28001, true or [1]."""
    target = reading["target"]
    return target["is_text"] and all(
        all(isinstance(part, (int, float)) for part in (it if isinstance(it, list) else [it]))
        and target["kind_of"](it, True) != ANSWER
        for it, _ in found
    )

def values_in_prose(prose, reading):
    """What a text with no object or list in it may still hold."""
    refuse_foreign_prose(prose)
    if prose[:20].lower().startswith(tuple(ERROR_OPENINGS)):
        raise ValueError("agent_error")
    is_one_block = prose.startswith("```") and prose.find("```", 3) in (-1, len(prose) - 3)
    words = without_fences(prose) if is_one_block else prose
    found = whole_scalar(words, reading["target"]["read"])
    if words and is_part_of_text(found, reading):
        if words[0] == '"' and words.count('"') == 1:
            raise ValueError("truncated")
        found = [(words, {})]
    if found and is_one_block:
        reading["repairs"]["code_fence"] = True
    if words and reading["instead"] != "reasoning_only":
        reading["instead"] = "prose"
    return found

def values_in_text(text, reading, encodings):
    clues, read = reading["target"]["clues"], reading["target"]["read"]
    if text[:1] != "{":
        found = whole_scalar(text, read)
        if found:
            return [(text.strip(), {})] if is_part_of_text(found, reading) else found
        unquoted = text if reading["target"]["is_text"] else without_quote_marks(text)
        if len(unquoted) < len(text):
            text, reading["repairs"]["surrounding_text"] = unquoted, True
    folded = fold_quotes(text)
    try:
        found, stretches, aside = scan_text(text, folded, clues, read, encodings)
    except ValueError as failure:
        # n8n's messages quote what they could not parse.
        reason = engine_reason(text[:200].partition("{")[0])
        if reason or failure.args[0] != "malformed" or "“" not in folded:
            raise ValueError(reason or failure.args[0]) from None
        # A text may open with a straight quote and close with a typographic one.
        found, stretches, aside = scan_text(text, folded.replace("“", '"'), clues, read, encodings)
        reading["repairs"]["smart_quotes"] = True
    if aside:
        reading["repairs"][aside] = True
        if aside == "tool_transcript" and not found:
            raise ValueError("tool_call")
        reading["instead"] = "reasoning_only" if aside == "reasoning" else "tool_call"
    if not found:
        return values_in_prose("".join(stretches).strip(), reading)
    if not aside and is_part_of_text(found, reading) and without_fences("".join(stretches)):
        return values_in_prose(text.strip(), reading)
    if any(stretches):
        check_prose(stretches, clues, reading["repairs"])
    return found

def without_quotations(found, reading):
    """What a model quotes on its way to the answer does not compete with it."""
    kinds = [reading["target"]["kind_of"](value, True) for value, _ in found]
    first = kinds.index(ANSWER) if ANSWER in kinds else 0
    kept = [
        (value, repairs)
        for (value, repairs), kind in zip(found[:first], kinds, strict=False)
        if kind != DOUBTFUL and not (isinstance(value, dict) and envelope_fault(value)[0])
    ]
    if len(kept) < first:
        reading["repairs"]["surrounding_text"] = True
    return kept + found[first:]

def answers_in_text(text, reading, depth, encodings):
    reading["raw"] = reading["raw"] or text
    target = reading["target"]
    found = values_in_text(text, reading, encodings)
    if len(found) > 1:
        found = without_quotations(found, reading)
    answers = []
    for value, repairs in found:
        inner = find_answers(value, True, reading, depth + 1, encodings + 1)
        if "last_brace" in repairs and not (inner and all(map(target["is_complete"], inner))):
            raise ValueError("truncated")
        reading["repairs"].update(repairs if inner else {"surrounding_text": True})
        answers += inner
    return answers

def answers_in_list(members, reading, depth, encodings):
    answers = []
    pieces = []
    unanswered = False
    for member in members:
        if is_text_block(member) and "status" not in member:
            fault = envelope_fault(member)[0]
            if fault:
                raise ValueError(fault)
            pieces.append(member["text"])
        else:
            inner = find_answers(member, False, reading, depth + 1, encodings)
            answers += inner
            keys = member if isinstance(member, dict) else {}
            is_last_word = answers and keys.get("role") == "assistant"
            if not inner and (is_last_word or not ("type" in keys or "role" in keys)):
                unanswered = True
    if answers and unanswered:
        # One of several items has an answer and another has none: neither speaks for both.
        raise ValueError("conflicting")
    if pieces:
        answers += answers_in_text("".join(pieces), reading, depth + 1, encodings)
    return answers

def answers_in_envelope(envelope, reading, depth, encodings):
    passed_over = marked_as(envelope, PASSED_OVER)
    if passed_over == "reasoning" or any(map(envelope.get, REASONING_KEYS)):
        reading["instead"] = "reasoning_only"
    if passed_over:
        return []
    fault, message = envelope_fault(envelope)
    if fault:
        reading["raw"] = reading["raw"] or message
        raise ValueError(fault)
    # Beside an agent's output, the other fields are the user's own and may hold anything.
    keys = ["output"] if "output" in envelope else WRAPPER_KEYS
    wrapped = [value for key, value in envelope.items() if key in keys]
    if not wrapped and any(envelope.values()) and reading["instead"] != "reasoning_only":
        reading["instead"] = "schema_echo" if looks_like_schema(envelope) else "wrong_shape"
    answers = []
    for value in wrapped:
        answers += find_answers(value, False, reading, depth + 1, encodings)
    return answers

def find_answers(value, verbatim, reading, depth, encodings):
    """Every answer in a value. `verbatim` says that it is exactly what a text spelled out."""
    if reading["target"]["kind_of"](value, verbatim) != ENVELOPE:
        return [value]
    if depth > MAX_REPLY_DEPTH:
        raise ValueError("too_deep")
    if isinstance(value, str):
        repair = "double_encoded" if encodings else ""
        answers = answers_in_text(value, reading, depth, encodings)
    elif isinstance(value, list):
        repair, answers = "envelope", answers_in_list(value, reading, depth, encodings)
    elif isinstance(value, dict):
        repair, answers = "envelope", answers_in_envelope(value, reading, depth, encodings)
    else:
        if value is not None and reading["instead"] == "empty":
            reading["instead"] = "wrong_shape"
        return []
    if answers and repair:
        reading["repairs"][repair] = True
    return answers

def read_answers(reply, reading):
    """Every answer in a reply. Raises `ValueError` with a reason code if none can be trusted."""
    if isinstance(reply, (bytes, bytearray)):
        try:
            reply = reply.decode()
        except UnicodeDecodeError:
            raise ValueError("malformed") from None
    return find_answers(take_in(reply, reading["repairs"]), False, reading, 0, 0)

def refusal_report(refusal, reply, reading):
    """The `hardwall` key for a refusal, whose arguments are the reason and any violations."""
    text = reply if isinstance(reply, str) else reading["raw"] or show(reply, MAX_RAW_CHARACTERS)
    return {
        "ok": False,
        "reason": refusal.args[0],
        "violations": [found for found in refusal.args[1:] if isinstance(found, dict)],
        "raw": whole_characters(text[:MAX_RAW_CHARACTERS]),
    }

# --- Recognises the contract and brings its fields into their one spelling.

STATUS_BY_LETTERS = {status.replace("_", ""): status for status in STATUSES}
KNOWN_KEYS = {*CONTRACT_FIELDS, "hardwall"}

def known_status(written):
    """The status that differs from this only in case and separators, or nothing."""
    if not isinstance(written, str):
        return ""
    if written in STATUSES:
        return written
    letters = written.strip().lower()
    for separator in "_- \\":
        letters = letters.replace(separator, "")
    return STATUS_BY_LETTERS.get(letters, "")

def is_template(status, summary):
    """Whether the fields still hold what a prompt shows in their place."""
    if isinstance(status, dict):
        return "enum" in status or "type" in status
    if isinstance(status, str) and status not in STATUSES:
        return status in PLACEHOLDER_SUMMARIES or sum(name in status for name in STATUSES) > 1
    if not isinstance(summary, str):
        return False
    words = summary.strip()
    closer = {"<": ">", "[": "]"}.get(words[:1])
    is_tag = closer is not None and words.find(closer) == len(words.rstrip(".")) - 1 > 3
    return is_tag or words.strip("{}[] ") in PLACEHOLDER_SUMMARIES

def contract_kind(value, verbatim):
    if not isinstance(value, dict):
        return ENVELOPE
    fields = value
    if "status" not in value or "summary" not in value:
        fields = {key.strip().lower(): member for key, member in value.items()}
    status, summary = fields.get("status"), fields.get("summary")
    if known_status(status) or ("status" in fields and isinstance(summary, str)):
        # Only a template that claims success, or nothing, may be passed over for a later answer.
        is_example = is_template(status, summary) and known_status(status) in ("", "resolved")
        return DOUBTFUL if is_example else ANSWER
    # OpenAI's envelopes have a status and a summary of their own.
    if "output" in value or "type" in value:
        return ENVELOPE
    if "status" not in fields and "summary" not in fields:
        # Either field alone may be the rest of a contract that was split in two.
        return DOUBTFUL if "missing" in fields or [*fields] == ["data"] else ENVELOPE
    return ANSWER if "summary" in fields and ("data" in fields or "missing" in fields) else DOUBTFUL

def has_every_field(answer):
    return {key.strip().lower() for key in answer}.issuperset(CONTRACT_FIELDS)

def refuse_field(reason, fields, name, keyword, wanted):
    actual = show(fields[name]) if name in fields else "absent"
    message = f"{name} must be {wanted}, but it is {actual}."
    raise ValueError(reason, {"path": name, "keyword": keyword, "message": message})

def refuse_clash(path, first, second):
    message = f"{path} must have one value, but it is both {show(first)} and {show(second)}."
    raise ValueError("conflicting", {"path": path, "keyword": "const", "message": message})

def split_fields(answer, repairs):
    """The contract's own fields under their proper names, and all the others."""
    if KNOWN_KEYS.issuperset(answer):
        return answer, {}
    fields = {}
    others = {}
    for key, value in answer.items():
        name = key.strip().lower()
        if name in CONTRACT_FIELDS:
            if not same_json(fields.setdefault(name, value), value):
                refuse_clash(name, fields[name], value)
            if name != key:
                repairs["key_case"] = True
        elif key != "hardwall":
            others[key] = value
    return fields, others

def container_field(fields, name, repairs, read):
    """`data` or `missing`, decoded if it came as text, or None if it holds nothing."""
    value = fields.get(name)
    if isinstance(value, str):
        text = value.strip()
        if text.startswith(("{", "[")) or text == "null":
            value, end, inner = read(text + " ", fold_quotes(text) + " ", 0)
            if end < len(text) or "last_brace" in inner:
                raise ValueError("malformed" if end < len(text) else "truncated")
            repairs.update(inner)
        elif not text:
            value = None
        elif name == "missing":
            value = [value]
        repairs["field_as_text"] = True
    if value is None or value == ([] if name == "data" else {}):
        repairs["absent_field"] = True
        return None
    return value

def shape_contract(answer, repairs, read):
    """The four fields of an answer. Raises `ValueError` with a reason code and a violation."""
    fields, others = split_fields(answer, repairs)
    status, summary = known_status(fields.get("status")), fields.get("summary")
    if is_template(status or fields.get("status"), summary) or (
        not status and looks_like_schema(answer)
    ):
        raise ValueError("schema_echo")
    if not status:
        reason = "unknown_status" if isinstance(fields.get("status"), str) else "wrong_shape"
        keyword = "enum" if "status" in fields else "required"
        refuse_field(reason, fields, "status", keyword, "one of " + ", ".join(STATUSES))
    if status != fields["status"]:
        repairs["status_spelling"] = True
    if not isinstance(summary, str) or not summary.replace("\u200b", "").strip():
        keyword = "minLength" if isinstance(summary, str) else "type"
        keyword = keyword if "summary" in fields else "required"
        refuse_field("no_summary", fields, "summary", keyword, "a text that says what happened")

    data = container_field(fields, "data", repairs, read)
    if data is not None and not isinstance(data, dict):
        refuse_field("wrong_shape", fields, "data", "type", "an object")
    missing = container_field(fields, "missing", repairs, read)
    if missing is not None and not (
        isinstance(missing, list) and all(isinstance(name, str) for name in missing)
    ):
        refuse_field("wrong_shape", fields, "missing", "type", "a list of names")
    if missing and status == "resolved":
        wanted = "empty when the status is resolved"
        refuse_field("resolved_with_missing", fields, "missing", "maxItems", wanted)

    contract = {"status": status, "summary": summary, "data": data or {}, "missing": missing or []}
    if others:
        repairs["extra_keys"] = True
        contract["data"] = data = dict(data or {})
        for key, value in others.items():
            if not same_json(data.setdefault(key, value), value):
                refuse_clash("data." + key[:60], data[key], value)
    if others or "field_as_text" in repairs:
        # Both repairs put values one level deeper, which may be past the limit.
        take_in(contract, repairs)
    return contract

# --- Turns whatever a specialist said into the contract.

def is_violation(found):
    return (
        isinstance(found, dict)
        and sorted(found) == ["keyword", "message", "path"]
        and all(isinstance(text, str) for text in found.values())
    )

def contract_report(earlier, status, repairs):
    """The `hardwall` key for a contract that was read, given the one that came with it.

    A refusal by an earlier node stays a refusal, and its repairs stay listed. Success is never
    taken from there: the contract has just been checked afresh.
    """
    given = earlier if isinstance(earlier, dict) else {}
    notes = {key: given[key] for key in ("text", "replayed") if isinstance(given.get(key), str)}
    keys = sorted(given.keys() - notes.keys())
    if (
        keys == ["ok", "raw", "reason", "violations"]
        and earlier["ok"] is False
        and status in TERMINAL_STATUSES
        and earlier["reason"] in KNOWN_REASONS
        and isinstance(earlier["raw"], str)
        and len(earlier["raw"]) <= MAX_RAW_CHARACTERS
        and isinstance(earlier["violations"], list)
        and all(map(is_violation, earlier["violations"]))
    ):
        return dict(earlier)
    if (
        keys == ["ok", "repairs"]
        and earlier["ok"] is True
        and isinstance(earlier["repairs"], list)
        and all(name in REPAIR_NAMES for name in earlier["repairs"])
    ):
        repairs = repairs | dict.fromkeys(earlier["repairs"], True)
    elif earlier is not None:
        repairs = repairs | {"forged_report": True}
    return {"ok": True, "repairs": sorted(repairs)} | notes

def answers_beside(value, reading, is_agent_output):
    """An item can hold an older contract beside a new reply, which then contradicts it."""
    try:
        return find_answers(value, False, new_reading(reading["target"]), 0, 0)
    except ValueError:
        if is_agent_output:
            raise
        return []

def the_one_contract(answers, reading):
    """The contract on which all the answers agree."""
    if not answers:
        raise ValueError(reading["instead"])
    repairs, read = reading["repairs"], reading["target"]["read"]
    first = answers[0]
    rivals = [answer for answer in answers[1:] if not same_json(answer, first)]
    for key in first:
        if key in WRAPPER_KEYS:
            rivals += answers_beside(first[key], reading, key == "output")
    try:
        contract = shape_contract(first, repairs, read)
        if any(not same_json(shape_contract(rival, {}, read), contract) for rival in rivals):
            raise ValueError("conflicting")
    except ValueError:
        if rivals:
            raise ValueError("conflicting") from None
        raise
    if contract["status"] == "resolved" and first.get("error"):
        raise ValueError(envelope_fault({"error": first["error"]})[0])
    if len(answers) > 1:
        repairs["repeated_answer"] = True
    contract["hardwall"] = contract_report(first.get("hardwall"), contract["status"], repairs)
    return contract

def contract_reader(language, check_data=None, read=read_value):
    """A function that turns a reply into the contract."""
    check_language(language)
    target = {
        "kind_of": contract_kind,
        "is_complete": has_every_field,
        "clues": ("status", "summary"),
        "is_text": False,
        "read": read,
    }

    def normalize_reply(reply):
        reading = new_reading(target)
        try:
            contract = the_one_contract(read_answers(reply, reading), reading)
            if check_data and contract["status"] == "resolved":
                violations = check_data(contract["data"])
                if violations:
                    raise ValueError("invalid_data", *violations)
        except ValueError as refusal:
            report = refusal_report(refusal, reply, reading)
            summary = REFUSAL_SUMMARIES[report["reason"]][language] + REFUSAL_ENDINGS[language]
            contract = {"status": "needs_human", "summary": summary, "data": {}, "missing": []}
            contract["hardwall"] = report
        return contract

    return normalize_reply

refuse_data_schema(DATA_SCHEMA)
helper = contract_reader(LANGUAGE)
handle = lambda fields: helper(reply_in(fields, REPLY_FIELD))
return for_each(_items, handle)
