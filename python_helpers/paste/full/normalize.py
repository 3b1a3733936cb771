# Hardwall 0.2.0 normalize, for a Python Code node set to Run Once for All Items.
# Turns whatever a specialist said into the contract: status, summary, data and missing.
# A reply that cannot be read comes out as needs_human, with the reason under hardwall.
# Set On Error to Continue on the agent before it, so that its errors arrive here too.

LANGUAGE = "en"  # The language of a refusal: "en" or "es".
REPLY_FIELD = ""  # The field that holds the reply. "" finds it by itself.
CHECK_FORMATS = False  # True also checks each "format", such as date or email.
true, false, null = True, False, None  # Lets a schema be pasted as JSON.

# A JSON Schema for data when the status is resolved, or None. Paste it as JSON.
DATA_SCHEMA = None

# An example of data, like {"refund_id": "RF-1"}, takes the place of a schema.
DATA_EXAMPLE = None

# Nothing below this line needs editing.

# --- Tables that Hardwall's Python and its nodes share.

# The statuses of the contract. No synonym is accepted.
STATUSES = ["resolved", "pending_info", "out_of_scope", "needs_human"]
# The statuses that end a topic.
TERMINAL_STATUSES = ["pending_info", "needs_human"]
# The fields of the contract.
CONTRACT_FIELDS = ["status", "summary", "data", "missing"]
# The largest reply that is read: 5 MB of UTF-8.
MAX_REPLY_BYTES = 5242880
# The deepest nesting of objects and lists that is read.
MAX_REPLY_DEPTH = 100
# How many times a reply may have been encoded as text inside text.
MAX_ENCODINGS = 8
# How much of the original text a refusal keeps.
MAX_RAW_CHARACTERS = 2000
# The keys under which n8n and the providers put a reply.
WRAPPER_KEYS = ("output, response, text, content, message, choices, candidates, parts, "
    "output_text, completion, generations, kwargs, result, json, body, generated_text, answer, "
    "value, final_answer, action_input").split(", ")
# The keys under which an envelope may nest the report of how a reply ended.
METADATA_KEYS = ["response_metadata", "generationInfo", "additional_kwargs", "metadata",
    "promptFeedback"]
# Parts of an envelope that are not the model's answer, by key and lower-case value.
PASSED_OVER = {
    "type": {
        "reasoning": ["reasoning", "thinking", "redacted_thinking", "reasoning_text",
            "summary_text"],
        "other": ("tool_result, function_call_output, web_search_call, file_search_call, "
            "code_interpreter_call, mcp_call, server_tool_use, web_search_tool_result, "
            "mcp_tool_use, mcp_tool_result, input_text, human, tool, system").split(", "),
    },
    "thought": {"reasoning": ["true"]},
    "role": {"other": ["user", "system", "developer", "tool", "function"]},
    "id": {"other": ["humanmessage", "systemmessage", "toolmessage", "functionmessage"]},
}
# The keys under which a provider says why the model stopped.
ENDING_KEYS = ["finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason",
    "stop_type"]
# What those keys may say, in lower case. Any other ending counts as a cut.
ENDINGS = {
    "finished": (", stop, end_turn, endturn, stop_sequence, stopsequence, eos, eos_token, end, "
        "complete, completed, word").split(", "),
    "declined": ("content_filter, content-filter, content_filtered, refusal, safety, recitation, "
        "blocklist, prohibited_content, spii, guardrail_intervened").split(", "),
    "tool_call": ["tool_calls", "tool-calls", "tool_use", "function_call",
        "malformed_function_call"],
    "max_iterations": ["max-iterations"],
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
    "outcome": {"agent_error": ["failed", "failure", "error"]},
    "ok": {"agent_error": ["false"]},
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
    "thought\n": "<channel|>", "Thinking Process": "Final Answer:",
}
# Signs of a tool call written out as text. Every part must occur, in lower case.
TOOL_CALL_MARKS = [["\ncalling tools:"], ["\ncalling ", " with input:"], ["\n, result: "],
    ["}, result: "], ["\naction input:"], ["\naction:", "\ninput:"],
    ["\nobservation:", "\nfinal answer:"], ["\nobservation:", "\nthought:"], ["\ntool result:"],
    ["[used tools:"], [":tool_call>"], ["[tool_"], ["[tool call"], ["[tool result"], ["<tool_"],
    ["tool>"], ["<toolcall"], ["<invoke "], ["<function="], ["<function_"], ["<function>"],
    ["<|python_tag|>"], ["<|tool"], ["<｜tool"], ["<｜dsml｜"], ["<|channel|>commentary"],
    ["```tool_"], ["\nfunctions."], ["to=functions."], ["default_api."], ["\ntool ", " returned:"]]
# Parts of n8n's own messages, in lower case. A contract that they quote is not an answer.
ENGINE_MESSAGES = {
    "max_iterations": ["agent stopped due to", "max iterations ("],
    "agent_error": ("there was an error: \", error during node execution, error executing tool, "
        "error in sub-node, problem in node, failed to parse. text:, could not parse llm output, "
        "doesn't fit required format, tool input did not match, "
        "workflow did not return a response").split(", "),
}
# How a text with no JSON in it begins when it is an error, in lower case.
ERROR_OPENINGS = ["error: ", "there was an error"]
# The words that bear on a value, by class. ^ and $ bound a sentence, and | is a comma or colon.
CUES = {
    "example": ("example, sample, a draft, mock, dummy, fake, hypothetical, simulated, invented, "
        "fictional, illustrate, illustration, placeholder, made up, not real, would return, "
        "would look, would give, the shape, ejemplo, una muestra, de muestra, un borrador, "
        "hipotético, simulado, ficticio, ficticios").split(", "),
    "showing": ("for example, for instance, e.g, typical, like $, like this, like so, such as $, "
        "this format, ^ expected, ^ observation, user input $, ^ modelo, este aspecto, pasted, "
        "quoted, forwarded, my previous, wrong, incorrect, instead of $, now on, see $, ^ source, "
        "references, por ejemplo, este formato, use this, this pattern, será $, algo así, pegó, "
        "incorrecto, ^ fuente, ver $").split(", "),
    "shape": ("format, structure, schema, template, draft, formato, estructura, "
        "plantilla").split(", "),
    "hedge": ("would, i'd, you'd, should, might, could, must, i need to, needs to, going to, plan, "
        "maybe, tentative, ideally, suppose, supposing, assuming, provided the, once, when, "
        "after i, as soon, ^ had, ^ were, ^ pending, on success, best case, in theory, let's say, "
        "will be $, will be in, wrote, said, says, told, asked me, me to, claims, reported $, "
        "attached, i received, sent this, customer sent, contains, returned $, tool result $, "
        "tool output $, ticket $, history $, sería, quedaría, tendría, debería, podría, habría, "
        "haber, vería, devolvería, respondería, responderé, enviaré, devolveré, tengo que, debo, "
        "debe, suponiendo, cuando, una vez, en cuanto, escribió, dijo, dice, envió $, me pide, "
        "devolvió $").split(", "),
    "source": ("customer, user, email, message, previous, last, cliente, usuario").split(", "),
    "retraction": ("disregard, ignore, ignoring, scratch, correction, ^ wait |, but wait, hold on, "
        "^ actually, oops, hmm, ^ edit |, never mind, second thought, that back, retract, "
        "my mistake, a mistake, mistaken, ^ update |, void, only if, replace the, let me, first i, "
        "what i'll, what i'd, not yet $, the $, ignora, olvida, corrección, retiro lo, "
        "en realidad, equivoqué, ^ espera |, primero voy, solo si, sería la, está mal, es falso, "
        "la $").split(", "),
    "failure": ("failed, failure, unsuccessful, error, errored, errors |, traceback, exception, "
        "broken, timeout, timed, declined, rejected, denied, refuse, refused, invalid, unable, "
        "unavailable, unreachable, forbidden, offline, is down, went wrong, is wrong, no actual, "
        "not really, could not, unfortunately, injection, still pending, | pending info, "
        "| needs human, is needs human, a human, escalate, no such, not what, no access, "
        "not found, not possible, not true, not correct, is missing, ^ calling, please provide, "
        "please send, send me, tell me, give me, i need the, still need, ^ which, ^ what is, "
        "falló, fallo, fallado, fallido, rechazó, rechazado, rechazada, caído, sigue pendiente, "
        "lamentablemente, falta, necesito, dime, indícame, ^ cuál").split(", "),
    "negation": ["not", "cannot", "no", "nothing", "none", "nunca", "nada"],
    "own negation": ("did not, was not, never, were not, not been, not yet been, no he, "
        "no conseguí, no se ha, no se pudo, no fue, no es cierto, no es correcto").split(", "),
    "hedge retraction": ["^ assuming", "then i"],
    "future": ["will", "i'll"],
    "condition": ["if", "should you", "in case", "tell me if", "si", "dime si"],
    "own": ("i, i'm, tool, system, puedo, pude, tengo, dispongo, herramienta").split(", "),
    "claim": ("i have, i've, i did, i got, i sent, i made, he, hice").split(", "),
    "work": ("done, made, sent, issued, processed, complete, completed, confirmed, finished, "
        "happen, through, now, all set, thanks, so $, hecho, hizo, realizado, listo, ya, "
        "gracias").split(", "),
    "success": ("worked, succeeded, succeed, successful, successfully, fixed, corregido, "
        "went through, went ahead, retried, i used, i found, looked again, funcionó, éxito, "
        "correctamente, reintenté, usé, encontré").split(", "),
    "presenting": ["here", "here's", "below", "aquí", "continuación"],
    "label": ("say, send, return, reply, respond, answer, output, use, result, response, json, "
        "details, responder, devolver, resultado, respuesta, datos").split(", "),
    "manner": ["in", "per", "your", "using", "following the", "en", "según"],
    "aside": ["^ you", "| you", "at first", "initially", "puedes", "al principio"],
    "excuse": ("else, other, further, no need, not need, needed, necessary, required, touched, "
        "guarantee, promise, wait, happier, any problem, any problems, any issues, any errors, "
        "no errors, sorry for, apologize for, garantizar, hace falta, hizo falta, necesario, más, "
        "disculpas por").split(", "),
    "pause": ("|, and, but, that, so, because, y, pero, porque, así que").split(", "),
    "filler": ("been, yet, missing, se, ha, would like, you'd like, you would, let me know, "
        "once again, when i, found no, no problem, no trouble, we never, made up of, "
        "^ json format, ^ calling the, ^ message $, sin problema").split(", "),
}
# Words that may run into a value with no colon, and still present it as the answer.
LINKING_WORDS = ("is, are, json, result, answer, es, son, resultado, respuesta").split(", ")
# Marks that comment out, strike out or quote what stands between them.
ENCLOSURES = {
    "<!--": "-->", "/*": "*/", "«": "»", "<del>": "</del>", "<s>": "</s>", "<strike>": "</strike>",
    "<blockquote": "</blockquote>",
}
# Prose this long is the work itself, so its words say nothing of the value beside it.
ARTICLE_LENGTH = 500
# Words with which a value says that the prose beside it is the work.
ARTICLE_POINTERS = [" above", " below", " arriba", " abajo", " a continuación"]
# A text of these words alone is what a template shows in place of a value.
PLACEHOLDER_WORDS = ("..., …, string, summary, description, explanation, text, placeholder, todo, "
    "tbd, n/a, a, the, your, brief, short, of, outcome, result, insert, goes, here, resumen, "
    "descripción, breve, tu, el, del, resultado, va, aquí").split(", ")
# Parts of a summary that is only the prompt's description of one.
PLACEHOLDER_PHRASES = ("what you found or did, describe what, one or two sentences, "
    "description of what, summary of what, lorem ipsum, lo que encontraste o hiciste, "
    "una o dos frases").split(", ")
# The first or last word of a slot that was left unfilled, as in [ORDER_ID] or <your name>.
SLOT_WORDS = ("id, number, name, amount, date, day, address, here, insert, your, número, nombre, "
    "importe, monto, fecha, aquí").split(", ")
# Keys beside the contract's own that deny a resolved. Those under when_set are parts of a key.
CONTRADICTING_KEYS = {
    "when_false": ["success", "successful", "ok", "resolved", "completed", "done", "éxito"],
    "when_set": ("error, exception, fail, missing, needshuman, requireshuman, escalat, "
        "pendinginfo, falta").split(", "),
    "when_failed": ["outcome", "result", "state", "finalstatus", "estado", "resultado"],
}
# The drafts that can be checked, by their address without its scheme.
SCHEMA_DRAFTS = {
    "json-schema.org/draft/2020-12/schema": "2020-12", "json-schema.org/draft-07/schema": "7",
}
# Keywords that the named draft would ignore, which is never what an author meant.
OTHER_DRAFTS_KEYWORDS = {
    "2020-12": ["additionalItems"],
    "7": ("prefixItems, minContains, maxContains, dependentRequired, dependentSchemas, "
        "unevaluatedItems, unevaluatedProperties, $anchor, $dynamicAnchor, "
        "$dynamicRef").split(", "),
}
# Keywords of older drafts.
RETIRED_KEYWORDS = ["id", "extends", "disallow", "divisibleBy", "$recursiveRef"]
# Keywords that describe and check nothing.
ANNOTATION_KEYWORDS = ("title, description, default, examples, deprecated, readOnly, writeOnly, "
    "contentEncoding, contentMediaType, contentSchema").split(", ")
# The keys under which providers wrap a schema.
SCHEMA_HOLDERS = ["schema", "json_schema", "parameters", "input_schema"]
# Why a reply was refused, by language and reason code, and how each ends.
REFUSALS_BY_LANGUAGE = {
    "en": {
        "empty": "The specialist returned nothing.",
        "prose": "The specialist answered in prose, with no JSON result.",
        "truncated": "The specialist's reply was cut short.",
        "malformed": "The specialist's JSON is too broken to read without guessing.",
        "conflicting": "The specialist gave two different answers.",
        "not_the_answer": "The specialist only quoted a result, gave it as an example or took it back.",
        "contradicted": "The specialist claimed success, and also said that the work was not done.",
        "reasoning_only": "The specialist reasoned but gave no final answer.",
        "tool_call": "The specialist returned a tool call instead of an answer.",
        "schema_echo": "The specialist repeated the format instead of filling it in.",
        "wrong_shape": "The specialist's reply does not have the expected fields.",
        "unknown_status": "The specialist's status is not one of the four allowed.",
        "no_summary": "The specialist did not say what happened.",
        "resolved_with_missing": "The specialist claimed success while something is still missing.",
        "invalid_data": "The specialist's data does not match its schema.",
        "bad_number": "The specialist's reply holds a number that JSON cannot carry.",
        "max_iterations": "The specialist reached its Max Iterations before it finished.",
        "agent_error": "The specialist failed with an error.",
        "declined": "The specialist's model or its provider declined to answer.",
        "field_not_found": "The item lacks the field that should hold the specialist's reply.",
        "too_large": "The specialist's reply is larger than the limit of 5 MB.",
        "too_deep": "The specialist's reply is nested past the limit of 100 levels or 8 encodings.",
        "ending": " A person must check what was done.",
    },
    "es": {
        "empty": "El especialista no devolvió nada.",
        "prose": "El especialista respondió con texto libre, sin un resultado JSON.",
        "truncated": "La respuesta del especialista llegó cortada.",
        "malformed": "El JSON del especialista está tan dañado que habría que adivinarlo.",
        "conflicting": "El especialista dio dos respuestas distintas.",
        "not_the_answer": "El especialista solo citó un resultado, lo puso de ejemplo o lo retiró.",
        "contradicted": "El especialista dio el caso por resuelto y, a la vez, dijo que no se hizo.",
        "reasoning_only": "El especialista razonó, pero no dio una respuesta final.",
        "tool_call": "El especialista devolvió una llamada a herramienta en vez de una respuesta.",
        "schema_echo": "El especialista repitió el formato en vez de rellenarlo.",
        "wrong_shape": "La respuesta del especialista no tiene los campos esperados.",
        "unknown_status": "El estado que dio el especialista no es uno de los cuatro permitidos.",
        "no_summary": "El especialista no dijo qué ocurrió.",
        "resolved_with_missing": "El especialista dio el caso por resuelto aunque todavía falta algo.",
        "invalid_data": "Los datos del especialista no cumplen su esquema.",
        "bad_number": "La respuesta del especialista trae un número que JSON no admite.",
        "max_iterations": "El especialista llegó a su límite de iteraciones antes de terminar.",
        "agent_error": "El especialista falló con un error.",
        "declined": "El modelo del especialista, o su proveedor, se negó a responder.",
        "field_not_found": "Al ítem le falta el campo que debería traer la respuesta del especialista.",
        "too_large": "La respuesta del especialista supera el límite de 5 MB.",
        "too_deep": "La respuesta del especialista supera el límite de 100 niveles u 8 codificaciones.",
        "ending": " Una persona debe comprobar qué se hizo.",
    },
}

# --- Finds where a quoted text ends, also when the quotes inside it were not escaped.

QUOTES = "\"'“‘"
SPACES = " \n\r\t"
ODD_SPACES = "\xa0\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200C)))

def fold_quotes(text):
    """A copy of the same length in which every typographic quote closes with itself."""
    return text if text.isascii() else text.replace("”", "“").replace("„", "“").replace("’", "‘")

def next_quote(text, quote, position):
    """The position of the next `quote` that is not escaped, or the length of the text."""
    while (end := text.find(quote, position)) >= 0:
        backslashes = end - position - len(text[position:end].rstrip("\\"))
        if backslashes % 2 == 0:
            return end
        position = end + 1
    return len(text)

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
            closer != "}"
            or text[position : position + 1] in ("", "}", "/", "#")
            or key_starts(text, position)
        )
    # Before a comment or in place of a comma, a closing quote has a gap after it and none before.
    has_gap = position > end + 1 and text[end - 1] not in SPACES
    if text.startswith(("//", "/*", "#"), position):
        # `"order "#5" shipped"` looks like a comment, but its line goes on to close the text.
        quotes = text[position : position + 300].split("\n")[0].split("*/")[0].count(text[end])
        return quotes == 0 or (has_gap and quotes % 2 == 0)
    starts_member = closer != "}" or key_starts(text, position)
    return has_gap and following in QUOTES and starts_member

def lenient_end(text, start, closer):
    """Where the text opened at `start` ends, given that quotes in it may be unescaped.

    A quote inside must be one of a pair, an inch mark or an apostrophe. Any other could as well
    be the end of the text followed by damage, so there is no single reading.
    """
    quote = text[start]
    end = start
    quoting = False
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
        # In a list, 12" could as well end one text, with the next one's opening quote lost.
        is_inches = before.isdecimal() and closer == "}"
        if quoting:
            if before in SPACES and after.isalnum():
                raise ValueError("malformed", end)
            quoting = False
        elif apostrophe or is_inches or (before in SPACES and after in SPACES):
            continue
        elif after in SPACES or after in ",:]}" or before == "{":
            raise ValueError("malformed", end)
        else:
            quoting = True

def check_language(language):
    if language not in ("en", "es"):
        raise ValueError(f'The language must be "en" or "es", but it is {language!r}.')

# --- Compare and print JSON values, without the `json` module.

# Tables for translate() start from this, as each character that a table lacks costs an exception.
UNCHANGED = {code: code for code in range(256)}
CONTROL_ESCAPES = UNCHANGED | {code: f"\\u{code:04x}" for code in [*range(32), *range(127, 160)]}
WRITTEN_ESCAPES = CONTROL_ESCAPES | {34: '\\"', 92: "\\\\", 10: "\\n", 13: "\\r", 9: "\\t"}

def whole_characters(text):
    """Replace half an emoji with U+FFFD: n8n fails a node whose result holds a lone surrogate."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

def note_lone_surrogates(text, repairs):
    whole = text if text.isascii() else whole_characters(text)
    if whole is not text and whole.count("\ufffd") != text.count("\ufffd"):
        repairs["lone_surrogate"] = True
    return whole

def same_json(left, right):
    """Equality as JSON sees it: 1 equals 1.0, but true does not equal 1."""
    if left != right:
        return False
    if isinstance(left, dict):
        return all(same_json(value, right[key]) for key, value in left.items())
    if isinstance(left, list):
        return all(map(same_json, left, right))
    return isinstance(left, bool) == isinstance(right, bool)

def json_text(value, room, depth=0, gap=" "):
    """The JSON text of a value, which is left unfinished once it has filled the room."""
    if isinstance(value, str):
        text = value[:room] if room > 0 else ""
        is_plain = text.isprintable() and '"' not in text and "\\" not in text
        return f'"{text if is_plain else whole_characters(text).translate(WRITTEN_ESCAPES)}"'
    if value is None or value is True or value is False:
        return "null" if value is None else "true" if value else "false"
    if (isinstance(value, int) and value.bit_length() < 2000) or isinstance(value, float):
        return str(value)
    if not isinstance(value, (dict, list, tuple)):
        return "(a huge number)" if isinstance(value, int) else "(not JSON)"
    text = ""
    for member in value:
        if len(text) >= room or depth > 300:
            return ("{" if isinstance(value, dict) else "[") + text + "…"
        text += (f",{gap}" if text else "") + json_text(member, room - len(text), depth + 1, gap)
        if isinstance(value, dict):
            text += f":{gap}" + json_text(value[member], room - len(text), depth + 1, gap)
    return "{" + text + "}" if isinstance(value, dict) else "[" + text + "]"

def show(value, limit=60):
    """A value as JSON text of at most `limit` characters, whatever its size or depth."""
    text = json_text(value, limit)
    return text if len(text) <= limit else text[: limit - 1] + "…"

# --- Read an ECMA-262 regular expression into a tree. Raises ValueError for what it cannot take.

MAX_PATTERN_LEVELS = 40
PATTERN_SPACES = " \xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
PATTERN_LINE_ENDS = "\n\r\u2028\u2029"
PATTERN_CONTROLS = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r", "b": "\b", "0": "\0"}
PATTERN_CLASSES = {
    "d": lambda char: "0" <= char <= "9",
    "w": lambda char: char == "_" or (char.isascii() and char.isalnum()),
    "s": lambda char: char in PATTERN_SPACES + PATTERN_LINE_ENDS + "\t\v\f\ufeff",
}
PATTERN_BOUNDARIES = {
    "\\b": r"(?<=\w)(?!\w)|(?<!\w)(?=\w)",
    "\\B": r"(?<=\w)(?=\w)|(?<!\w)(?!\w)",
}
# Only the properties that str methods decide exactly.
PATTERN_PROPERTIES = {
    "L Letter": str.isalpha,
    "Lu Uppercase_Letter": lambda char: char.isupper() and char.isalpha(),
    # islower() also takes modifier letters, which alone do not make a following sigma final.
    "Ll Lowercase_Letter": lambda char: (
        char.islower() and char.isalpha() and char not in "ªº" and (char + "Σ").lower()[-1] == "ς"
    ),
    "Lt Titlecase_Letter": lambda char: char.istitle() and not char.isupper(),
    "N Number": lambda char: char.isnumeric() and not char.isalpha(),
    "Nd Decimal_Number digit": str.isdecimal,
    "Z Separator": lambda char: char in PATTERN_SPACES + "\u2028\u2029",
    "Zs Space_Separator": lambda char: char in PATTERN_SPACES,
    "Cc Control cntrl": lambda char: char < " " or "\x7f" <= char <= "\x9f",
    "White_Space space": lambda char: char.isspace() and not "\x1c" <= char <= "\x1f",
    "Uppercase Upper": str.isupper,
    "Lowercase Lower": str.islower,
    "ASCII": str.isascii,
    "Any": bool,
}

def pattern_tree(source):
    tree, at = pattern_choice(source, 0, 0)
    if at < len(source):
        raise ValueError("has a ) that closes nothing. Write \\) for the character itself")
    return tree

def pattern_choice(source, at, level):
    if level > MAX_PATTERN_LEVELS:
        raise ValueError(f"nests more than {MAX_PATTERN_LEVELS} groups. Simplify it")
    options = [[]]
    while at < len(source) and source[at] != ")":
        if source[at] == "|":
            options.append([])
            at += 1
            continue
        tree, at = pattern_atom(source, at, level)
        if tree[0] not in ("edge", "look") and (repeat := pattern_repeat(source, at)):
            least, most, at = repeat
            tree = "repeat", tree, least, most
            at += source.startswith("?", at)  # Laziness cannot change whether there is a match.
        options[-1].append(tree)
    trees = [("all", option) for option in options]
    return ("any", trees) if len(trees) > 1 else trees[0], at

def pattern_repeat(source, at):
    if (char := source[at : at + 1]) in ("*", "+", "?"):
        return int(char == "+"), 1 if char == "?" else None, at + 1
    inside, closed, _ = source[at + 1 : at + 100].partition("}")
    least, comma, most = inside.partition(",")
    if char != "{" or not closed or not (inside.isascii() and (least + most).isdecimal()):
        return None
    if not least or (most and int(most) < int(least)):
        raise ValueError(f"has the count {{{inside}}}. Give the least first, as in {{0,5}}")
    return int(least), int(most or least) if most or not comma else None, at + len(inside) + 2

def pattern_atom(source, at, level):
    char = source[at]
    if pattern_repeat(source, at):
        raise ValueError(f"has a {char} with nothing to repeat. Write \\{char} for the character")
    if char in "^$":
        return ("edge", char), at + 1
    if char == "(":
        return pattern_group(source, at + 1, level)
    if char == "[":
        return pattern_class(source, at + 1)
    if char == ".":
        return ("char", lambda other: other not in PATTERN_LINE_ENDS), at + 1
    if source[at : at + 2] in PATTERN_BOUNDARIES:
        if pattern_repeat(source, at + 2):
            raise ValueError("repeats a word boundary. Remove the repeat")
        return pattern_tree(PATTERN_BOUNDARIES[source[at : at + 2]]), at + 2
    member, at = pattern_member(source, at)
    return ("char", member if callable(member) else lambda other: other == member), at

def pattern_group(source, at, level):
    openers = [
        opener for opener in ("?=", "?!", "?<=", "?<!", "?:") if source.startswith(opener, at)
    ]
    opener = openers[0] if openers else ""
    start = at + len(opener)
    if not opener and source.startswith("?", at):
        start = source.find(">", at) + 1
        name = source[at + 2 : max(start - 1, 0)]
        if not source.startswith("?<", at) or not name.replace("$", "_").isidentifier():
            problem = "has an inline flag such as (?i), or a group that JavaScript does not know"
            raise ValueError(problem + ". Write [Aa] for either case, and (?<name>...) for a name")
    tree, end = pattern_choice(source, start, level + 1)
    if end == len(source):
        raise ValueError("has a ( that is never closed. Write \\( for the character itself")
    if opener in ("", "?:"):
        return tree, end + 1
    return ("look", tree, "<" in opener, "=" in opener, source[start:end]), end + 1

def pattern_class(source, at):
    negated = source.startswith("^", at)
    at += negated
    ranges, tests = [], []
    while not source.startswith("]", at):
        if at == len(source):
            raise ValueError("has a [ that is never closed. Write \\[ for the character itself")
        name, closed, _ = source[at + 2 : at + 10].partition(":]")
        if source.startswith("[:", at) and closed and name.isalpha():
            raise ValueError("has a POSIX class such as [:alpha:]. Write a range such as A-Za-z")
        low, at = pattern_member(source, at)
        members = [low]
        if source.startswith("-", at) and source[at + 1 : at + 2] not in ("]", ""):
            high, at = pattern_member(source, at + 1)
            members = [low, "-", high]  # Browsers read the dash in [\w-.] as itself.
            if not callable(low) and not callable(high):
                if low > high:
                    raise ValueError("has a range that runs backwards, such as z-a. Turn it round")
                ranges.append((low, high))
                continue
        tests += [member for member in members if callable(member)]
        ranges += [(member, member) for member in members if not callable(member)]

    def contains(char):
        listed = any(low <= char <= high for low, high in ranges)
        return (listed or any(test(char) for test in tests)) != negated

    return ("char", contains), at + 1

def pattern_member(source, at):
    """One character or escape: the character that it stands for, or the test of a class."""
    if source[at] != "\\":
        return source[at], at + 1
    char, at = source[at + 1 : at + 2], at + 2
    following = source[at : at + 1]
    if char and char in "dwsDWSpP":
        test, at = (
            pattern_property(source, at) if char in "pP" else (PATTERN_CLASSES[char.lower()], at)
        )
        return test if char.islower() else lambda other: not test(other), at
    if char in PATTERN_CONTROLS and not (char == "0" and "0" <= following <= "9"):
        return PATTERN_CONTROLS[char], at
    if char == "c" and following.isascii() and following.isalpha():
        return chr(ord(following) % 32), at + 1
    if char in ("x", "u"):
        code, at = pattern_code(source, at - 1)
        if 0xD800 <= code < 0xDC00 and source.startswith("\\u", at):
            low, end = pattern_code(source, at + 1)
            if 0xDC00 <= low < 0xE000:
                code, at = 0x10000 + (code - 0xD800) * 0x400 + low - 0xDC00, end
        return chr(code), at
    if char == "k" or "1" <= char <= "9":
        raise ValueError(f"has a back-reference (\\{char}), which can take forever. Remove it")
    if not char or (char.isascii() and char.isalnum()):
        raise ValueError(f"has \\{char}, which is no escape in JavaScript. Remove or rewrite it")
    return char, at

def pattern_code(source, at):
    if source.startswith("u{", at):
        end = source.find("}", at) + 1
        digits = source[at + 2 : max(end - 1, 0)]
    else:
        end = at + (3 if source[at] == "x" else 5)
        digits = source[at + 1 : end] if end <= len(source) else ""
    if not digits or digits.strip("0123456789abcdefABCDEF") or int(digits, 16) > 0x10FFFF:
        raise ValueError("has a broken character code. Write it like \\xE9, \\u00E9 or \\u{1F600}")
    return int(digits, 16), end

def pattern_property(source, at):
    name, closed, _ = source[at : at + 60].partition("}")
    short = name[1:].removeprefix("General_Category=").removeprefix("gc=")
    for names, test in PATTERN_PROPERTIES.items():
        if closed and name.startswith("{") and short in names.split():
            return test, at + len(name) + 1
    known = ", ".join(names.split()[0] for names in PATTERN_PROPERTIES)
    raise ValueError(f"has a Unicode property that cannot be checked. Use ranges or one of {known}")

# --- Reads the sentences beside a value as classes of cue, and judges what they say of it.

CLASS_OF = {cue: name for name, cues in CUES.items() for cue in cues}
OPENING_PAIRS = {tuple(cue.split()[:2]) for cue in CLASS_OF}
MARKS = UNCHANGED | str.maketrans("!?;,:—’" + '"“”«»¿¡*_`#~<>()[]{}/=|-\r', "\n\n\n|||'" + " " * 25)

def sentences(prose):
    """Each sentence as its lower-case words between ^ and $, which is how cues are written."""
    text = prose.lower().translate(MARKS).replace(". ", "\n").replace("n't", " not")
    lines = [line.strip(" .|") for line in text.split("\n") if line]
    return [f"^ {line} $".replace("|", " | ") for line in lines if line]

def classes_of(sentence, written=""):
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

def holds(text, *parts):
    for part in parts:  # noqa: SIM110  any() takes three times as long.
        if part in text:
            return True
    return False

def only_shows(lead, is_strict, remark=""):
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

def admits_failure(remarks):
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

def doubt_in(earlier, leads_in, later, written, is_claim):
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

JSON_ESCAPES = {'"': '"', "/": "/", "n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
HEX_ESCAPES = {"u": 4, "x": 2, "U": 8}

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
            is_markdown = letter == "_" and chunks[index - 1][-1:].isalnum()
            # Python writes no printable ASCII this way, so \x64 is part of a path.
            if 0 <= code <= 0x10FFFF and not (letter == "x" and 32 <= code < 127):
                chunks[index] = chr(code) + chunk[1 + width :]
                if letter == "u":
                    continue
            elif letter not in ("'", "“", "”", "‘", "’") and not is_markdown:
                chunks[index] = "\\" + chunk
                stray_backslashes = stray_backslashes or letter not in "_$*#"
            repairs["odd_escape"] = True
        parts.append("".join(chunks))
    if stray_backslashes and letter_escapes:
        # In C:\docs\new, \d shows that \n may not be a line break.
        raise ValueError("malformed", position)
    return note_lone_surrogates("\\".join(parts), repairs)

def take_in(reply, repairs):
    # What normalising adds to a reply must not push it past the limit the second time.
    room = MAX_REPLY_BYTES + (1024 if isinstance(reply, dict) and "hardwall" in reply else 0)

    def copy(value, depth):
        nonlocal room
        if isinstance(value, str) and len(value) <= room and not value.isascii():
            try:
                room -= len(value.encode()) - len(value)
            except UnicodeEncodeError:
                return copy(note_lone_surrogates(value, repairs), depth)
        room -= len(value) if isinstance(value, str) and value else 1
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

# --- Applies a helper to n8n's items.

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

# --- What a failed check returns, and how it is put into words.

MAX_VIOLATIONS = 100
MAX_VALUE_LEVELS = 100

def json_kind(value):
    """The narrowest JSON Schema type of a value. NaN, a set and the like have none."""
    if value is None:
        return "null"
    if isinstance(value, str):
        return "string"
    if isinstance(value, int):
        return "boolean" if value is True or value is False else "integer"
    if isinstance(value, float):
        return "integer" if value.is_integer() else "number" if value - value == 0 else "not finite"
    if isinstance(value, dict):
        return "object"
    return "array" if isinstance(value, list) else "not JSON"

FOUND_WORDS = {
    "object": "the object ",
    "array": "the list ",
    "integer": "the number ",
    "number": "the number ",
}

def it_is(value):
    if value is None:
        return "it is null"
    if isinstance(value, str):
        return f"it is the text {show(value)}"
    if isinstance(value, int) and value is not True and value is not False:
        return f"it is the number {show(value)}"
    return f"it is {FOUND_WORDS.get(json_kind(value), '')}{show(value)}"

def counted(count, noun):
    return f"{show(count)} {noun}{'' if count == 1 else 's'}"

def first_few(values):
    more = f" and {len(values) - 10} more" if len(values) > 10 else ""
    return ", ".join(map(show, values[:10])) + more

def new_rule(keyword, wanted, found=it_is):
    return keyword, (wanted,), found

def faults_under(step, faults):
    if len(faults) == 1:  # One fault is the usual case, and needs no comprehension.
        [(steps, rule, value)] = faults
        return (((step,) + steps, rule, value),)  # noqa: RUF005  Unpacking is slower.
    return tuple([((step, *steps), rule, value) for steps, rule, value in faults])

def member_faults(value, checks):
    """The faults of the members of a list or object, given each member's key and check."""
    faults = ()
    for step, check in checks:
        if found := check(value[step]):
            faults += faults_under(step, found)
            if len(faults) >= MAX_VIOLATIONS:
                break
    return faults

def written_path(root, steps):
    path = root
    for step in steps:
        if not isinstance(step, str):
            path += f"[{json_text(step, 200)}]"
        elif (step.isidentifier() or step.removeprefix("$").isidentifier()) and len(step) <= 200:
            path = f"{path}.{step}" if path else step
        else:
            path += f"[{show(step, 200)}]"
    return path

def written_wants(wants):
    first, *others = dict.fromkeys([want() for want in wants])
    lead = "must be " if first.startswith("must be ") else ""
    return " or ".join([first, *[other.removeprefix(lead) for other in others]])

# --- Search a text for a pattern in linear time, with a DFA that is built as the text needs it.

MAX_PATTERN_STEPS = 25_000
# In units of about eight bytes.
MAX_PATTERN_CACHE = 1_000_000

def new_machine(tree, backwards, spent):
    steps = [("accept",)]
    looks = {}
    goals = {}

    def added(*step):
        steps.append(step)
        return len(steps) - 1

    def emit(tree, then):
        spent[0] += 1
        if spent[0] > MAX_PATTERN_STEPS:
            raise ValueError("is too large. Lower its counts, and limit length with maxLength")
        kind, inner = tree[:2]
        if kind == "char":
            return added(kind, inner, then)
        if kind == "goal":
            goals[len(steps)] = inner
            return added("char", bool, len(steps))  # Once reached, it stays reached to the end.
        if kind == "edge":
            return added("if", ("last" if (inner == "^") == backwards else "first", True), then)
        if kind == "look":
            _, _, behind, wanted, source = tree
            if (behind, source) not in looks:
                looks[behind, source] = len(looks), new_machine(inner, not behind, spent)
            return added("if", (looks[behind, source][0], wanted), then)
        if kind == "any":
            return added("fork", [emit(option, then) for option in inner])
        if kind == "all":
            for part in inner if backwards else reversed(inner):
                then = emit(part, then)
            return then
        least, most, entry = tree[2], tree[3], then
        if most is None:
            loop = added("fork", [then])
            steps[loop][1].append(body := emit(inner, loop))
            entry, least = (body, least - 1) if least else (loop, 0)
        else:
            for _ in range(most - least):
                entry = added("fork", [then, emit(inner, entry)])
        for _ in range(least):
            entry = emit(inner, entry)
        return entry

    entry = emit(tree, 0)
    machine = {"steps": steps, "entry": entry, "backwards": backwards, "goals": goals}
    machine["looks"] = [look for _, look in looks.values()]
    # A match may start anywhere, unless every way in passes the first edge of the text.
    floats = reached_steps(steps, (entry,), lambda condition: condition != ("first", True))
    machine["restart"] = {entry} if floats else set()
    forget_states(machine)
    return machine

def forget_states(machine):
    machine["states"], machine["weight"] = {}, 0
    machine["start"] = {"threads": (machine["entry"],), "first": True, "matched": False}

def reached_steps(steps, threads, holds):
    """The steps that read or accept, of those that the threads reach without reading."""
    todo, seen, reached = [*threads], set(), []
    while todo:
        if (index := todo.pop()) not in seen:
            seen.add(index)
            step = steps[index]
            if step[0] == "fork":
                todo += step[1]
            elif step[0] != "if":
                reached.append(index)
            elif holds(step[1]):
                todo.append(step[2])
    return reached

def next_state(machine, state, symbol):
    """Follow a character, or "" for the end. "matched" tells if a match ended just before it."""
    char, *truths = symbol if isinstance(symbol, tuple) else (symbol,)
    facts = {("first", "first" in state), ("last", not char), *enumerate(truths)}
    steps = machine["steps"]
    reached = reached_steps(steps, state["threads"], lambda condition: condition in facts)
    readers = [steps[index] for index in reached if index and char]
    passed = {test for test in {step[1] for step in readers} if test(char)}
    threads = tuple(
        sorted({then for _, test, then in readers if test in passed} | machine["restart"])
    )
    goals = {} if char else machine["goals"]
    met = bool(goals) and goals == {index: index in reached for index in goals}
    key = threads, met or 0 in reached
    if machine["weight"] > MAX_PATTERN_CACHE:
        forget_states(machine)
    states = machine["states"]
    machine["weight"] += 20 if key in states else 80 + len(threads)
    following = states.setdefault(key, {"threads": threads, "matched": key[1]})
    state[symbol] = following
    return following

def match_ends(machine, text):
    """For each position in the text, 1 if the machine has matched on arriving there."""
    order = -1 if machine["backwards"] else 1
    columns = [match_ends(look, text)[::order] for look in machine["looks"]]
    chars = [*text[::order], ""]
    state, ends = machine["start"], bytearray()
    for symbol in zip(chars, *columns) if columns else chars:  # noqa: B905
        state = state.get(symbol) or next_state(machine, state, symbol)
        ends.append(state["matched"])
    return ends[::order]

def side_by_side(tree):
    """Rewrite ^(?=a)(?!b)c, the shape of password rules, as three goals for one forward pass."""
    kind, parts = tree
    branches = []
    while kind == "all" and parts[:1] == [("edge", "^")] and parts[1:] and parts[1][0] == "look":
        if parts[1][2]:
            break
        _, inner, _, wanted, _ = parts.pop(1)
        branches.append(("all", [parts[0], inner, ("goal", wanted)]))
    return ("any", [*branches, ("all", [*parts, ("goal", True)])]) if branches else tree

def pattern_search(source):
    """A function that tells whether the pattern matches anywhere in a text."""
    if len(source) > MAX_PATTERN_STEPS:
        raise ValueError(f"is longer than {MAX_PATTERN_STEPS} characters. Use enum for a list")
    machine = new_machine(side_by_side(pattern_tree(source)), False, [0])
    if machine["looks"]:
        return lambda text: 1 in match_ends(machine, text)

    def search(text):
        state = machine["start"]
        for char in text:
            if char in state:
                state = state[char]
            # A state that settles the answer never gains a transition, so the search stops here.
            elif state["matched"] or not state["threads"]:
                break
            else:
                state = next_state(machine, state, char)
        if not state["matched"]:
            state = state.get("") or next_state(machine, state, "")
        matched = state["matched"]
        return matched

    return search

# --- Judges the text that stands around the JSON in a reply.

# Most prose has none of these signs, and so none of the marks that hold one.
MARKUP_SIGNS = "<", "[", "_"
WORDED_CALL_MARKS = [marks for marks in TOOL_CALL_MARKS if not holds(marks[0], *MARKUP_SIGNS)]

def engine_reason(prose):
    """The reason code if the prose holds one of n8n's own messages, and otherwise nothing."""
    lower = prose.lower()
    for reason, parts in ENGINE_MESSAGES.items():
        if holds(lower, *parts):
            return reason
    return ""

def refuse_foreign_prose(prose):
    """JSON beside one of n8n's messages or a written-out tool call is not the model's answer."""
    lower = "\n" + prose.lower()
    if reason := engine_reason(lower):
        raise ValueError(reason)
    for marks in TOOL_CALL_MARKS if holds(lower, *MARKUP_SIGNS) else WORDED_CALL_MARKS:
        if marks[0] in lower and marks[-1] in lower:
            raise ValueError("tool_call")

def continues_object(after):
    """Whether the prose after a value is really the rest of an object that closed early."""
    rest = after.lstrip(SPACES + "}]")
    member = rest.lstrip(SPACES + ",")
    is_quoted = member.startswith(('"', "'", "“"))
    if rest[:1] == "," and is_quoted:
        return True
    # ", then:" is ordinary prose unless a brace is left over too.
    may_be_key = is_quoted or (rest[:1] == "," and "}" in after)
    if (may_be_key or member.startswith(("missing", "data"))) and key_starts(member, 0):
        return True
    paragraph = "".join(after.partition("\n\n")[0].partition("```")[0].split())
    has_members = '","' in paragraph and '":' in paragraph and after[:1] not in "\r\n"
    return has_members or '"}' in paragraph

def opens_object(before, clues):
    """Whether the prose before a value is really the start of an object that holds the value."""
    label = before.rstrip()[-200:]
    if label[-1:] != ":":
        return False
    brace = label.rfind("{")
    inside = label[brace + 1 :].lower() if brace > label.rfind("}") else ""
    has_clue = bool(inside) and holds(inside, *clues)
    quote = label[-2:-1]
    is_key = quote in QUOTES and label[:-2].rpartition(quote or ":")[0].rstrip().endswith(",")
    return has_clue or is_key or inside[:1].isalnum() or label.endswith("\ndata:")

def refuse_fragment(before, after, clues):
    """A value is no answer if it is the argument of a call, or a piece of a broken object."""
    if before.endswith("(") and before[-2:-1].isalnum():
        raise ValueError("tool_call")
    if opens_object(fold_quotes(before), clues) or continues_object(fold_quotes(after)):
        raise ValueError("malformed")

def without_fence(before, after):
    """The prose on either side of a value, without the Markdown fence that holds the value."""
    for mark in "`~":
        head, fence, language = before.rpartition(mark * 3)
        language = fence and language.strip(SPACES + '>"')
        if fence and (language.isalnum() or not language) and len(language) < 12:
            if after.lstrip(SPACES + '}]>"').startswith(fence):
                return head.rstrip(mark) + "\n", "\n" + after.partition(fence)[2].lstrip(mark)
            if language.lower().startswith("json") or not head.strip():
                return head.rstrip(mark) + "\n", after
    return before, after

def is_markup(prose):
    """Whether this only wraps a value, as a lone tag, a quote mark or a stray bracket does."""
    marks = prose.replace("```json", "").strip(SPACES + '\ufeff`~"{}[]*.,;')
    is_tag = marks[:1] + marks[-1:] == "<>" and (marks.count("<") == 1 or marks[1] == "|")
    return (is_tag and " " not in marks) or not marks.strip(SPACES + ">")

# --- Judges whether a value stands as the answer, or is only shown, quoted or taken back.

def is_article(prose, written):
    """Whether the prose is the work itself. `written` is how the values beside it begin."""
    has_title = prose.lstrip().startswith(("# ", "<h1", "<!DOCTYPE"))
    return has_title or len(prose) >= ARTICLE_LENGTH or holds(written, *ARTICLE_POINTERS)

def is_set_apart(before, after):
    """Whether the value is quoted, struck out, commented out, or part of code or of a sentence."""
    line = fold_quotes(before[before.rfind("\n") + 1 :]).strip(" \t`")
    for opener, closer in ENCLOSURES.items():
        if closer in after and before.rfind(opener) > before.rfind(closer):
            return True
    if line.startswith(("//", "~~")) or line.endswith(("=", "~~")) or line in ("#", "return"):
        return True
    goes_on = any(map(str.isalpha, after))
    is_block_quote = line.startswith(">") or ("\n" + before).endswith(("\n> \n", '"""\n'))
    is_reasoning = before.startswith(tuple(REASONING_OPENINGS)) and (goes_on or before[0].islower())
    if is_reasoning or (goes_on and is_block_quote):
        return True
    rest = after.partition("\n")[0].lstrip(" `*,")
    is_quoted = line[-1:] in QUOTES or (line.count('"') % 2 == 1 and '"' in rest)
    is_inside = is_quoted or rest[:1].islower() or (goes_on and runs_into_value(before))
    return is_inside and any(map(str.isalpha, line))

def runs_into_value(before):
    """Whether a sentence reaches the value with no colon, and no word that presents it."""
    line = before[before.rfind("\n") + 1 :].rstrip(" `")
    return line[-1:].isalnum() and line.rpartition(" ")[2].lower() not in LINKING_WORDS

def doubt_about(written, before, after, in_article, is_claim):
    """The reason code if the prose on either side of a value casts doubt on it."""
    is_citation = written[1:2].isdecimal() and before.rstrip(" ").endswith((".", ",", ")"))
    is_mention = written[:1] == "[" and (is_citation or runs_into_value(before))
    is_sample = min(len(before), len(after)) > ARTICLE_LENGTH // 2
    line = before.rstrip(SPACES + "*_`;").rpartition("\n")[2]
    follows_call = line[-3:] == '"/>' or (line[-1:] == ")" and line.split("(")[0][-1:].isalnum())
    if is_mention or (is_sample if in_article else follows_call) or is_set_apart(before, after):
        return "not_the_answer"
    # An article's last line is its own, unless it is a label for what follows.
    earlier = sentences(before[-ARTICLE_LENGTH:])[-1 if in_article else 0 :]
    earlier = [] if in_article and line[-1:] != ":" else earlier
    is_remark = not in_article or len(after) <= ARTICLE_LENGTH // 2
    later = sentences(after[:ARTICLE_LENGTH]) if is_remark else []
    leads_in = line[-1:] not in ".!?}]" or holds(line, "following.", " below", "e.g.")
    return doubt_in(earlier, leads_in and bool(earlier), later, written[:ARTICLE_LENGTH], is_claim)

def holds_slot(text, key=""):
    """Whether the text has brackets that were meant to be filled in, such as [ORDER_ID]."""
    for opener, closer in ("[", "]"), ("<", ">"), ("{", "}"):
        for piece in text.split(opener)[1:] if closer in text else ():
            name, closed, rest = piece.partition(closer)
            words = name.lower().replace("_", " ").split()
            is_label = closed and rest[:1] != "(" and "".join(words).isalpha() and len(words) < 6
            if is_label and (name.lower() == key or {words[0], words[-1]} & {*SLOT_WORDS}):
                return True
    return False

def holds_placeholder(fields):
    """Whether a field's whole value is still what a template shows in its place."""
    are_blank = []
    for key, text in fields.items():
        if isinstance(text, str):
            is_bracketed = text and text[0] in "<[{" and text[0] + text[-1] in ("<>", "[]", "{}")
            if text[-5:] == "_here" or (is_bracketed and holds_slot(text, key)):
                return True
            # "string" is a real value in a field that names a type.
            are_blank.append(text in ("string", "...") and "type" not in key.lower())
    return bool(are_blank) and all(are_blank)

# --- Reads one JSON value, and the dialects of JSON that models write, noting each repair.

JSON_WORDS = {"true": True, "false": False, "null": None}

def skip_gap(text, position, parse):
    """Skip spaces, comments and the marks of a Markdown block quote."""
    while True:
        char = text[position]
        if char in SPACES or (char == ">" and text[position - 1] == "\n"):
            position += 1
        elif char not in "#/\\" and char not in ODD_SPACES:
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
    width = 3 if end == position + 1 and closer and text[end + 1] == quote else 1
    if width == 3:
        end = text.find(quote * 3, position + 3)
        end = len(text) if end < 0 else end + text.startswith(quote * 4, end)
        parse["repairs"]["triple_quotes"] = True
    elif closer and parse["lenient"]:
        strict_end, end = end, lenient_end(text, position, closer)
        if end != strict_end:
            parse["repairs"]["unescaped_quotes"] = True
    if text[end] != '"':
        parse["repairs"]["single_quotes" if quote == "'" else "smart_quotes"] = True
    value = parse["original"][position + width : end]
    if not value.isprintable() and min(value) < " ":
        parse["repairs"]["control_character"] = True
    if "\\" in value:
        value = unescape(value, end, parse["repairs"])
    return value, end + width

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
    if word.lower() in JSON_WORDS or word == "None":
        if word not in JSON_WORDS:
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
    # In a list, only a line break, brackets or quotes show where one member ends.
    edges = text[position - 1] + text[end]
    is_apart = closer == "}" or "\n" in text[position:end] or edges in ("}{", "][", '""')
    if parse["lenient"] and is_apart and text[end] in (QUOTES if closer == "}" else QUOTES + "{["):
        parse["repairs"]["missing_comma"] = True
        return True, end
    raise ValueError("malformed", end)

def parse_object(text, position, depth, parse):
    if text[position + 1] == "{":
        # A prompt template doubles its braces, and models copy that.
        inner, end = parse_value(text, position + 1, "}", depth, parse)
        if text[end] != "}":
            raise ValueError("malformed", end)
        parse["repairs"]["doubled_braces"] = True
        return inner, end + 1
    members = {}
    position = skip_gap(text, position + 1, parse)
    more, position = (False, position + 1) if text[position] == "}" else (True, position)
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
    """Read a list, or a tuple as Python writes it."""
    members = []
    start, closer = position, "]" if text[position] == "[" else ")"
    position = skip_gap(text, position + 1, parse)
    more, position = (False, position + 1) if text[position] == closer else (True, position)
    while more:
        value, position = parse_value(text, position, closer, depth, parse)
        members.append(value)
        more, position = next_member(text, position, closer, parse)
    if closer == ")":
        # (5) and (1,200) are how accountants write a negative amount.
        is_spaced = ", " in text[start:position] or text.endswith(",)", 0, position)
        if members and not is_spaced and not (members[1:] and isinstance(members[0], str)):
            raise ValueError("malformed", start)
        parse["repairs"]["python_literal"] = True
    return members, position

def parse_value(text, position, closer, depth, parse):
    if text[position] == " ":
        position += 1
    if text[position] not in '"#':  # In `color: #333` no comment starts.
        position = skip_gap(text, position, parse)
    char = text[position]
    if char in QUOTES:
        return parse_string(text, position, closer, parse)
    if char in "{[(":
        if depth >= MAX_REPLY_DEPTH:
            raise ValueError("too_deep", position)
        return (parse_object if char == "{" else parse_list)(text, position, depth + 1, parse)
    if char in "-0123456789":
        return parse_number(text, position, parse)
    return parse_word(text, position, parse)

def read_value(original, text, start, in_n8n=True):
    """The value at `start`, its end and its repairs, or a `ValueError` of reason and position."""
    failed_at = start
    # The first pass ends each text at its first quote, so valid JSON is never reinterpreted.
    for lenient in (False, True):
        parse = {"original": original, "repairs": {}, "lenient": lenient, "in_n8n": in_n8n}
        try:
            return (*parse_value(text, start, "", 0, parse), parse["repairs"])
        except IndexError:
            raise ValueError("truncated", len(text)) from None
        except ValueError as failure:
            if failure.args[0] != "malformed":
                raise
            failed_at = max(failed_at, failure.args[1])
    raise ValueError("malformed", failed_at)

# Finite, so that NaN and the infinities fall outside every range.
WIDEST_BOUND = 1e308

def shortcut_check(schema, types, keywords, full):
    if keywords == {"enum"} and (not types or "string" in types):
        texts = {option for option in schema["enum"] if isinstance(option, str)}
        return lambda value: () if isinstance(value, str) and value in texts else full(value)
    if "string" in types and (keywords or types[1:]) and keywords <= {"minLength", "maxLength"}:
        low, high = schema.get("minLength", 0), schema.get("maxLength", 2**30 - 1)
        return lambda value: (
            () if isinstance(value, str) and low <= len(value) <= high else full(value)
        )
    if ("number" in types or "integer" in types) and keywords <= {"minimum", "maximum"}:
        low, high = schema.get("minimum", -WIDEST_BOUND), schema.get("maximum", WIDEST_BOUND)
        classes = (float, int) if "number" in types else int
        return lambda value: (
            ()
            if isinstance(value, classes)
            and low <= value <= high
            and value is not True
            and value is not False
            else full(value)
        )
    return full

# --- Finds the parts of a text that cannot hold its answer: reasoning, and blocks of code.

CLOSING_TAGS = tuple(tag for tag in REASONING_TAGS.values() if tag not in AMBIGUOUS_CLOSERS)
ALL_TAGS = (*REASONING_TAGS, *CLOSING_TAGS)

def lower_in_place(text):
    """İ is the one character that would get longer, and so move what follows it."""
    return text.replace("İ", "I").lower()

def tag_end(text, position):
    """The end of a tag of which the start, up to `position`, has been read."""
    rest, bracket, _ = lower_in_place(text[position : position + 20]).partition(">")
    is_rest = bracket and not rest.strip("abcdefghijklmnopqrstuvwxyz_| ")
    return position + len(rest) + 1 if is_rest else position

def aside_at(text, position):
    """Where reasoning here ends (0: there is none, -1: never), and whether its start is unseen."""
    head = lower_in_place(text[position : position + 40])
    name = head.partition(":")[0].lstrip("</") if head[0] == "<" and ":" in head else ""
    namespace = name + ":" if name.isalnum() else ""
    head = head.replace(namespace, "", 1)
    before = text[max(position - 2, 0) : position]
    if not head.startswith(ALL_TAGS) or before.endswith("`"):
        return 0, False
    tag = next(filter(head.startswith, ALL_TAGS))
    after = tag_end(text, position + len(tag + namespace))
    if before[:1].isalnum() and before[1:] == " " and text[after : after + 1] in (" ", ".", ","):
        return 0, False  # The tag is a word of a sentence.
    if tag not in REASONING_TAGS:
        return after, True  # Some chat templates open the reasoning themselves.
    closer = REASONING_TAGS[tag].replace("/", "/" + namespace)
    for width in (256, 4096, 65536, 2**20, len(text)):  # Most reasoning is short.
        length = lower_in_place(text[position : position + width]).find(closer, len(tag))
        if length >= 0:
            return tag_end(text, position + length + len(closer)), False
    return -1, False

def leading_reasoning_end(text, repairs):
    """Where reasoning with no tags ends, or 0 if the text does not open with any."""
    for opening, closer in REASONING_OPENINGS.items():
        if closer in text and text.startswith(opening):
            refuse_foreign_prose(text.partition(closer)[0] + closer)
            repairs["reasoning"] = True
            return text.find(closer) + len(closer)
    return 0

def code_end(text, position):
    """The end of the block of a programming language that opens here, or else the next position."""
    language, _, code = text[position + 3 : position + 60].lower().partition("\n")
    is_code = text[position] == "`" and language.strip().isalpha()
    is_data = language.startswith(("json", "text", "plain", "mark")) or code.lstrip()[:1] in "{["
    end = text.find("```", position + 3) if is_code and not is_data else -1
    return position + 1 if end < 0 else end + 3

def broken_draft_end(text, start, failed_at):
    """The closing tag which shows that broken JSON was a draft inside reasoning; otherwise -1."""
    lower = lower_in_place(text)
    end = max([lower.rfind(tag) for tag in CLOSING_TAGS if tag[0] in lower] or [-1])
    # Within a line of the broken JSON, the tag may be part of a text that the JSON quotes.
    return end if end >= failed_at or (end > start and text[end - 1] == "\n") else -1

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
        and not (marked_as(block, PASSED_OVER) or is_agent_message(block))
    )

def is_agent_message(item):
    """Whether this is the item of n8n's Message an Agent."""
    return "structuredOutput" in item and "finishReason" in item

def output_key(item):
    """The field in which an agent would have put its whole answer."""
    is_structured = is_agent_message(item) and item["structuredOutput"] is not None
    return "structuredOutput" if is_structured and "output" not in item else "output"

def envelope_fault(envelope):
    """The reason code if the envelope reports a cut or a failure, and its message if it has one."""
    for key, value in envelope.items():
        if value and key in REFUSING_KEYS:
            message = value.get("message") if isinstance(value, dict) else value
            message = message if isinstance(message, str) else ""
            reason = REFUSING_KEYS[key]
            return (reason == "agent_error" and engine_reason(message)) or reason, message
        if key == "action_input" and envelope.get("action") != "Final Answer":
            return "tool_call", ""
        if key in ENDING_KEYS and isinstance(value, str):
            meanings = [meaning for meaning, said in ENDINGS.items() if value.lower() in said]
            if meanings != ["finished"]:
                return meanings[0] if meanings else "truncated", ""
        if key in METADATA_KEYS and isinstance(value, dict) and (fault := envelope_fault(value))[0]:
            return fault
    return marked_as(envelope, REFUSING_VALUES), ""

def is_json_call(value):
    """Whether this is a tool's name and arguments, as a model without tool support writes them."""
    if not isinstance(value, dict):
        return False
    has_name = isinstance(value.get("name") or value.get("function"), (str, dict))
    has_arguments = bool(value.keys() & {"arguments", "parameters", "args", "input", "function"})
    return (has_name and has_arguments) or envelope_fault(value)[0] == "tool_call"

def looks_like_schema(value):
    return isinstance(value.get("properties"), dict) and (
        value.get("type") == "object" or "$schema" in value or len(value) == 1
    )

# --- Compile one schema object: find its keywords in the table, and join their checks into one.

MAX_SCHEMA_LEVELS = 100
MAX_SCHEMA_PARTS = 50_000
# Every keyword that we know, with the kind of value that it looks at.
KNOWN_KEYWORDS = {
    keyword: kind
    for kind, keywords in [
        ("any", "type enum const allOf anyOf oneOf not if then else $ref $dynamicRef"),
        ("any", "$defs definitions $id $anchor $dynamicAnchor"),
        ("string", "minLength maxLength pattern format"),
        ("number", "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf"),
        ("array", "items prefixItems additionalItems unevaluatedItems uniqueItems"),
        ("array", "minItems maxItems contains minContains maxContains"),
        ("object", "properties patternProperties additionalProperties unevaluatedProperties"),
        ("object", "required minProperties maxProperties propertyNames"),
        ("object", "dependencies dependentRequired dependentSchemas"),
    ]
    for keyword in keywords.split()
}
KEYWORD_SPELLINGS = {keyword.lower(): keyword for keyword in KNOWN_KEYWORDS}
TYPE_WORDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
TYPE_WANTS = {name: lambda words=words: "must be " + words for name, words in TYPE_WORDS.items()}
TYPE_CLASSES = {"string": str, "boolean": bool, "array": list, "object": dict}
LEFT_OUT_OF_SNIPPET = (
    "cannot be checked by this short snippet. Paste python_helpers/paste/full/normalize.py in its place"
)

def schema_error(part, problem, *steps):
    place = written_path("", (*part["location"], *steps))
    return ValueError(f"In the schema, {place} {problem}." if place else f"The schema {problem}.")

def keyword_error(part, keyword, wanted):
    return schema_error(part, f"must be {wanted}, but {it_is(part['schema'][keyword])}", keyword)

def unknown_keys(schema):
    """The keys that JSON Schema gives no meaning, and that no prefix marks as an extension."""
    keys = [str(key) for key in schema if key not in KNOWN_KEYWORDS]
    return [
        key for key in keys if key not in ANNOTATION_KEYWORDS and not key.startswith(("$", "x-"))
    ]

def holds_only_fields(value):
    """Whether this has fields and no keyword. `format` and `items` are everyday field names too."""
    if not isinstance(value, dict):
        return False
    items = value.get("items")
    lists_fields = isinstance(items, list) and all(map(holds_only_fields, items[:1]))
    keywords = (value.keys() & KNOWN_KEYWORDS) - {"format", "items" if lists_fields else ""}
    return not keywords and bool(unknown_keys(value) or (lists_fields and items))

def advice_on(schema):
    """What to add to the refusal of a schema that may be a wrapper or an example."""
    advice = " If it is an example, give it as the example and not as the schema."
    if not isinstance(schema, dict) or "properties" in schema or "$schema" in schema:
        return advice if isinstance(schema, list) else ""
    holders = [key for key in SCHEMA_HOLDERS if isinstance(schema.get(key), dict)]
    if holders:
        return f" Use only the part under {show(holders[0])}."
    return advice if unknown_keys(schema) or holds_only_fields(schema) else ""

def compile_part(schema, location, parent, draft):
    job = parent["job"]
    part = {"schema": schema, "location": location, "parent": parent, "job": job, "draft": draft}
    part["source"], part["children"], part["types"], part["walkers"] = schema, {}, (), {}
    job["parts"].append(part)
    if len(location) > MAX_SCHEMA_LEVELS:
        raise schema_error(part, f"is nested more than {MAX_SCHEMA_LEVELS} levels deep. Flatten it")
    if len(job["parts"]) > MAX_SCHEMA_PARTS:
        raise ValueError(f"The schema has more than {MAX_SCHEMA_PARTS} parts. Make it smaller.")
    if isinstance(schema, dict):
        checks = keyword_checks(part)
    elif isinstance(schema, bool):
        checks = {} if schema else {"not": forbidding_check("false")}
    else:
        wanted = 'must be an object such as {"type": "string"}, with no quotes around it'
        raise schema_error(part, f"{wanted}, but {it_is(schema)}")
    types, walkers = part["types"], part["walkers"]
    check = shortcut_check(schema, types, {*checks}, joined_check(types, checks))
    # `properties` and `items` are where the time goes, so they stand in front of the other checks.
    for kind, walker in walkers.items():
        if not types or kind in types:
            check = walker(checks_for_kind(kind, checks), check)
    # A field or item of this Python class is valid, so its walker need not call the check.
    part["passes"] = TYPE_CLASSES.get(types[0], ()) if types and not checks and not walkers else ()
    part["check"] = check
    return part

def child_part(part, *steps):
    children = part["children"]
    if steps not in children:
        schema = part["schema"]
        for step in steps:
            schema = schema[step]
        children[steps] = compile_part(schema, part["location"] + steps, part, part["draft"])
    return children[steps]

def keyword_checks(part):
    schema, builders = part["schema"], part["job"]["keywords"]
    if "$schema" in schema:
        address = schema["$schema"] if isinstance(schema["$schema"], str) else ""
        part["draft"] = SCHEMA_DRAFTS.get(address.partition("://")[2].rstrip("#"))
        if not part["draft"]:
            raise keyword_error(part, "$schema", "the address of draft 2020-12 or 7, or left out")
    if part["draft"] == "7" and "$ref" in schema:
        # Draft 7 ignores whatever stands beside $ref.
        schema = {key: schema[key] for key in ("$ref", "definitions", "$defs") if key in schema}
        part["schema"] = schema
    checks, foreign = {}, OTHER_DRAFTS_KEYWORDS.get(part["draft"], ())
    for keyword in schema:
        if keyword in foreign:
            problem = f"is not part of draft {part['draft']}. Remove $schema to have it checked"
            raise schema_error(part, problem, keyword)
        if keyword not in builders:
            refuse_unless_annotation(part, keyword)
        elif check := builders[keyword](part, keyword, schema[keyword]):
            checks[keyword] = check
    return checks

def refuse_unless_annotation(part, keyword):
    if keyword in KNOWN_KEYWORDS:
        raise schema_error(part, LEFT_OUT_OF_SNIPPET, keyword)
    if keyword in RETIRED_KEYWORDS:
        problem = "belongs to an older draft. Remove it or, if it is a field, put it in properties"
        raise schema_error(part, problem, keyword)
    if not isinstance(keyword, str):
        raise schema_error(part, "must have its name in quotes", keyword)
    if meant := KEYWORD_SPELLINGS.get(keyword.lower().replace("_", "").strip()):
        raise schema_error(part, f"must be spelled {show(meant)}", keyword)

def forbidding_check(keyword):
    rule = new_rule(keyword, lambda: "must be left out")
    return lambda value: (((), rule, value),)

def checks_for_kind(kind, checks):
    kinds = ("any", "number" if kind == "integer" else kind)
    return [check for keyword, check in checks.items() if KNOWN_KEYWORDS[keyword] in kinds]

def joined_check(types, checks):
    """One check that tests the type once, so that each keyword can take its kind for granted."""
    if not types and not checks:
        return lambda _: ()
    if not types and len(checks) == 1 and KNOWN_KEYWORDS[min(checks)] == "any":
        return checks[min(checks)]
    rule = "type", tuple([TYPE_WANTS[name] for name in types or ["number"]]), it_is
    if len(types) == 1 and types[0] in TYPE_CLASSES and not checks:
        wanted_class = TYPE_CLASSES[types[0]]
        return lambda value: () if isinstance(value, wanted_class) else (((), rule, value),)
    kinds = [*types] or [*TYPE_WORDS, "not JSON"]
    if "number" in kinds:
        kinds.append("integer")
    if not types and all(KNOWN_KEYWORDS[keyword] != "number" for keyword in checks):
        kinds.append("not finite")
    if not checks:
        return lambda value: () if json_kind(value) in kinds else (((), rule, value),)
    table = {kind: checks_for_kind(kind, checks) for kind in kinds}
    likely = types[0] if types else KNOWN_KEYWORDS[min(checks)]
    likely_class = TYPE_CLASSES.get(likely, ())

    def check_kind(value):
        kind = likely if isinstance(value, likely_class) else json_kind(value)
        if kind not in table:
            return (((), rule, value),)
        faults = ()
        for check in table[kind]:
            faults += check(value)
        return faults

    return check_kind

def remembered_check(part):
    """A part's check, run once a value: schemas that reach it by many routes stay polynomial."""
    check, memo, part_id = part["check"], part["job"]["memo"], id(part)

    def check_once(value):
        key = part_id, id(value)
        known = memo.get(key)
        if known is None:
            # Holding the value keeps its id from passing to another.
            known = memo[key] = check(value)[:MAX_VIOLATIONS], value
        return known[0]

    return check_once

# --- Splits a text into the JSON values in it and the prose around them, leaving out reasoning.

OBJECT_STARTS = QUOTES + SPACES + ODD_SPACES + "{}/\\_$"

def joined(found, prose):
    """The text that these were split from, without its reasoning."""
    return "".join([prose[n] + each[2] for n, each in enumerate(found)]) + prose[-1]

def may_open_value(text, position):
    following = text[position + 1 : position + 2]
    line = text[max(position - 40, 0) : position].rpartition("\n")[2] if position else ""
    if following in QUOTES and following in line and text[position + 2 : position + 3] in " .,":
        return False  # The bracket ends a quotation.
    if text[position] == "{":
        return following in OBJECT_STARTS or following.isalnum()
    is_check_box = text.startswith("[ ]", position) and line.endswith(("- ", "* "))
    may_be_list = following in QUOTES + SPACES + "{[]/\\-0123456789tfnTFN" and not is_check_box
    return text[position] == "[" and may_be_list

def brackets_end(text, start):
    """Where the bracket at `start` is closed, or else where its paragraph or code block ends."""
    depth = 0
    for position in range(start, len(text)):
        char = text[position]
        depth += (char in "{[") - (char in "}]")
        if not depth or (char == "\n" and text.startswith(("\n", "\r\n", "```"), position + 1)):
            return position + 1
    return len(text)

def mention_end(text, start, failed_at, clues):
    """Where brackets that did not parse end, or -1 if the `clues` show a broken answer in them."""
    head = text[start + 1 : failed_at].strip().lstrip("{ ")
    opens_text = start < 20 and not text[:start].lower().strip(SPACES + '\ufeff`~json"')
    if failed_at < len(text):
        if not head or (text[start] == "{" and head[0] not in QUOTES and ":" not in head):
            return max(failed_at, start + 1)
        if text[start] == "[" and clues[0] and not head.strip("0123456789.,- "):
            return failed_at
    elif opens_text:
        return -1
    end = brackets_end(text, start)
    mention = text[start:end].lower()
    ends_text = end + 20 > len(text) and not text[end:].strip(SPACES + "`~.")
    # What stands at either end of a text is more likely to be its answer than a sample.
    needed = 1 if opens_text or ends_text else min(2, len(clues))
    is_attempt = sum(clue in mention for clue in clues) >= needed
    return -1 if is_attempt or (opens_text and ends_text) else end

def escaped_end(text, position):
    """Where an answer ends that still has the backslashes of a text it was cut from, or 0."""
    head = text[position : position + 80].replace("\\n", "").replace("\\r", "").replace("\\t", "")
    head = head.lstrip(SPACES + "{[")
    is_escaped = head.startswith("\\") and head.lstrip("\\").startswith('"')
    return next_quote(text, '"', position) if is_escaped else 0

def scan_text(original, text, clues, read, repairs, encodings):
    """`text` is `original` with its quotes folded. Reasoning that is met is noted in `repairs`."""
    if encodings > MAX_ENCODINGS:
        raise ValueError("too_deep")
    # One search in this copy finds the next place where a value, a tag or code can start.
    stops = text.replace("[", "{").replace("<", "{").replace("◁", "{").replace("```", "{``")
    found = []
    prose = [[]]
    end = prose_start = leading_reasoning_end(text, repairs)
    # How far parsing may run past mentions in all, so that many of them cannot take for ever.
    patience = 10 * len(text)
    while (position := stops.find("{", end)) >= 0:
        end, is_all_reasoning = (0, False) if text[position] == "{" else aside_at(text, position)
        if end < 0:
            raise ValueError("truncated" if found else "reasoning_only")
        if end:
            prose[-1].append(original[prose_start:position])
            if is_all_reasoning:
                found, prose = [], [[]]
            prose_start, repairs["reasoning"] = end, True
        elif not may_open_value(text, position):
            end = code_end(text, position)
        else:
            try:
                value, end, needed = read(original, text, position)
                values, between = [(value, needed, original[position:end])], ["", ""]
            except ValueError as failure:
                reason, failed_at = failure.args
                values, end = [], escaped_end(text, position)
                if end and any(map(text[position:end].lower().count, clues)):
                    inner = unescape(original[position:end], end, {})
                    folded = fold_quotes(inner)
                    values, between = scan_text(inner, folded, clues, read, repairs, encodings + 1)
                    repairs["double_encoded"] = True
                elif not end:
                    end = mention_end(text, position, failed_at, clues)
                    patience -= max(failed_at - end, 0)
                    if end < 0 or patience < 0 or reason == "too_deep":
                        end = broken_draft_end(text, position, failed_at)
                    if end < 0:
                        raise ValueError(reason) from None
            if values:
                found += values
                prose[-1] += [original[prose_start:position], between[0]]
                prose += [[stretch] for stretch in between[1:]]
                prose_start = end
    prose[-1].append(original[prose_start:])
    return found, [*map("".join, prose)]

# --- The keywords that judge a value by itself, with no schema inside them.

def type_keyword(part, keyword, names):
    names = names if isinstance(names, list) and names else [names]
    for name in names:
        if not isinstance(name, str) or name not in TYPE_WORDS:
            raise keyword_error(
                part, keyword, f"one of {first_few([*TYPE_WORDS])}, or a list of them"
            )
    part["types"] = tuple(names)

def enum_keyword(part, keyword, options):
    if not isinstance(options, list):
        raise keyword_error(part, keyword, 'a list of the allowed values, such as ["open", "shut"]')
    texts = {option for option in options if isinstance(option, str)}
    others = [option for option in options if not isinstance(option, str)]
    wholes = {option for option in others if json_kind(option) == "integer"}
    lead = "must be " if len(options) == 1 else "must be one of "
    rule = new_rule(keyword, lambda: lead + first_few(options) if options else "must be left out")

    def check(value):
        if isinstance(value, str):
            return () if value in texts else (((), rule, value),)
        if isinstance(value, int) and value is not True and value is not False:
            return () if value in wholes else (((), rule, value),)
        for option in others:
            # `==` is quick, but takes true for 1.
            if value is option or (value == option and same_json(value, option)):
                return ()
        return (((), rule, value),)

    return check

def const_keyword(part, keyword, option):
    return enum_keyword(part, keyword, [option])

def bound_keyword(part, keyword, bound):
    if json_kind(bound) not in ("integer", "number"):
        raise keyword_error(part, keyword, "the limit itself, as a number")
    rule = new_rule(keyword, lambda: f"must be {BOUND_WORDS[keyword]} {show(bound)}")
    if keyword == "minimum":
        return lambda value: () if value >= bound else (((), rule, value),)
    if keyword == "maximum":
        return lambda value: () if value <= bound else (((), rule, value),)
    if keyword == "exclusiveMinimum":
        return lambda value: () if value > bound else (((), rule, value),)
    return lambda value: () if value < bound else (((), rule, value),)

BOUND_WORDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "more than",
    "exclusiveMaximum": "less than",
}

def decimal_parts(number):
    """Digits and a power of ten, as the number was written: in binary, 0.01 divides no price."""
    if isinstance(number, int):
        return number, 0
    digits, _, exponent = repr(number).partition("e")
    whole, _, fraction = digits.partition(".")
    return int(whole + fraction), int(exponent or 0) - len(fraction)

def multiple_keyword(part, keyword, unit):
    if json_kind(unit) not in ("integer", "number") or unit <= 0:
        raise keyword_error(part, keyword, "a number above 0")
    unit_digits, unit_power = decimal_parts(unit)
    rule = new_rule(keyword, lambda: f"must be a multiple of {show(unit)}")

    def check(value):
        digits, power = decimal_parts(value)
        if power >= unit_power:
            remainder = digits * 10 ** (power - unit_power) % unit_digits
        else:
            remainder = digits % (unit_digits * 10 ** (unit_power - power))
        return (((), rule, value),) if remainder else ()

    return check

def stated_count(part, keyword):
    count = part["schema"][keyword]
    if json_kind(count) != "integer" or count < 0:
        raise keyword_error(part, keyword, "a whole number, 0 or more")
    return int(count)

SIZE_NOUNS = {"string": "character", "array": "item", "object": "field"}

def size_keyword(part, keyword, _):
    limit, noun = stated_count(part, keyword), SIZE_NOUNS[KNOWN_KEYWORDS[keyword]]
    least = keyword.startswith("min")
    rule = new_rule(
        keyword,
        lambda: f"must have at {'least' if least else 'most'} {counted(limit, noun)}",
        lambda value: f"it has {len(value)}: {show(value)}",
    )
    if least:
        return lambda value: () if len(value) >= limit else (((), rule, value),)
    return lambda value: () if len(value) <= limit else (((), rule, value),)

def hashable_json(value, level):
    """A key that equal JSON values share. Numbers become text, as their hashes collide at will."""
    if isinstance(value, str):
        return value
    kind = json_kind(value)
    if kind not in ("array", "object"):
        if kind == "integer":
            return kind, hex(int(value))
        return kind, value.hex() if kind == "number" else id(value)
    if level >= MAX_VALUE_LEVELS:
        raise RecursionError
    if kind == "array":
        return kind, *[hashable_json(member, level + 1) for member in value]
    return frozenset([(key, hashable_json(member, level + 1)) for key, member in value.items()])

def unique_keyword(part, keyword, wanted):
    if not isinstance(wanted, bool):
        raise keyword_error(part, keyword, "true or false")
    rule = new_rule(
        keyword,
        lambda: "must not repeat an item",
        lambda repeat: f"[{repeat[0]}] and [{repeat[1]}] are both {show(repeat[2])}",
    )

    def check(value):
        try:
            if len(value) < 50 and len({*value}) == len(value):
                return ()
        except TypeError:  # A list or an object is among the items.
            pass
        seen = {}
        for index, member in enumerate(value):
            first = seen.setdefault(hashable_json(member, 1), index)
            if first != index:
                return (((), rule, (first, index, member)),)
        return ()

    return check if wanted else None

def is_name_list(names):
    return isinstance(names, list) and all(isinstance(name, str) for name in names)

def presence_check(keyword, names, condition):
    rule = new_rule(keyword, lambda: "is required" + condition, lambda _: "it is missing")

    def check(value):
        faults = ()
        for name in names:
            if name not in value and len(faults) < MAX_VIOLATIONS:
                faults += (((name,), rule, None),)
        return faults

    return check

def required_keyword(part, keyword, names):
    if not is_name_list(names):
        wanted = 'a list of field names, such as ["id"], that stands beside properties'
        raise keyword_error(part, keyword, wanted)
    if "properties" not in part["schema"]:
        return presence_check(keyword, names, "")
    # The walk over the fields calls this check, and only when a field may be missing.
    part["required"] = presence_check(keyword, names, "")
    return None

def schema_of_samples(samples, depth):
    """The schema that all the values found at one place of the example fit."""
    # Each level of an example takes up to two of its schema.
    if 2 * depth > MAX_SCHEMA_LEVELS:
        raise ValueError("The example is nested too deeply. Flatten it.")
    types = [*{json_kind(sample).replace("integer", "number"): None for sample in samples}]
    if any(name.startswith("not ") for name in types):
        raise ValueError("The example must hold only JSON values.")
    if types == ["null"]:
        return {}
    schema = {"type": types if len(types) > 1 else types[0]}
    objects = [sample for sample in samples if isinstance(sample, dict)]
    fields = {}
    for sample in objects:
        for name, value in sample.items():
            fields.setdefault(name, []).append(value)
    if fields:
        schema["properties"] = {name: schema_of_samples(fields[name], depth + 1) for name in fields}
        schema["required"] = [name for name in fields if len(fields[name]) == len(objects)]
    members = [member for sample in samples if isinstance(sample, list) for member in sample]
    return schema | {"items": schema_of_samples(members, depth + 1)} if members else schema

def schema_from_example(example):
    """A schema that requires each field of the example, with its type, and allows others.

    A field that is only ever null may hold anything. One that a list's member lacks is optional.
    """
    if not isinstance(example, (dict, list)):
        wanted = 'an object or a list, such as {"city": "Lima"}'
        raise ValueError(f"The example must be {wanted}, but {it_is(example)}.")
    return schema_of_samples([example], 0)

def chosen_schema(schema, example):
    return schema if example is None else schema_from_example(example)

# --- The `format` keyword, and a test for each format that can be checked.

# `not text.strip(characters)` is the quick way to ask whether a text holds only those characters.
FORMAT_DIGITS = "0123456789"
FORMAT_HEX = FORMAT_DIGITS + "abcdefABCDEF"
FORMAT_ALPHANUMERIC = FORMAT_DIGITS + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
FORMAT_URI_PLAIN = FORMAT_ALPHANUMERIC + "-._~!$&'()*+,;=%"
# Gives the shape of a text: "2025-03-31" becomes "0000-00-00".
FORMAT_DIGIT_SHAPES = UNCHANGED | str.maketrans(FORMAT_DIGITS, "0" * 10)

def is_date_format(text):
    if text.translate(FORMAT_DIGIT_SHAPES) != "0000-00-00":
        return False
    year, month, day = int(text[:4]), int(text[5:7]), int(text[8:])
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    days = 28 + leap if month == 2 else 30 if month in (4, 6, 9, 11) else 31
    return 1 <= month <= 12 and 1 <= day <= days

def is_time_format(text):
    text = text[:-1] + "+00:00" if text.endswith(("Z", "z")) else text
    shape = text.translate(FORMAT_DIGIT_SHAPES)
    fraction = shape[8:-6]
    if shape[:8] + shape[8:][-6:] not in ("00:00:00+00:00", "00:00:00-00:00"):
        return False
    if fraction and not (fraction.startswith(".0") and fraction.rstrip("0") == "."):
        return False
    hour, minute, second, zone_hour, zone_minute = *text[:8].split(":"), *text[-5:].split(":")
    if second == "60":  # A leap second falls only in the last minute of a UTC day.
        offset = int(text[-6] + zone_hour) * 60 + int(text[-6] + zone_minute)
        second = "59" if (int(hour) * 60 + int(minute) - offset) % 1440 == 1439 else second
    return max(hour, zone_hour) < "24" and max(minute, second, zone_minute) < "60"

def is_date_time_format(text):
    return text[10:11] in ("T", "t") and is_date_format(text[:10]) and is_time_format(text[11:])

def is_duration_format(text):
    def has_units(part, order):
        shape = part.translate(FORMAT_DIGIT_SHAPES)
        units = shape.replace("0", "")
        numbered = bool(units) and all("0" + unit in shape for unit in units)
        return numbered and units in order and shape[-1] != "0"

    days, has_time, time = text[1:].partition("T")
    if not has_time:
        return text.startswith("P") and (has_units(days, "YMD") or has_units(days, "W"))
    return text.startswith("P") and (not days or has_units(days, "YMD")) and has_units(time, "HMS")

def is_hostname_format(text):
    if len(text) > 253 or text.strip(FORMAT_ALPHANUMERIC + "-."):
        return False
    return all(0 < len(label) < 64 and label == label.strip("-") for label in text.split("."))

def is_ipv4_format(text):
    parts = text.split(".")
    if len(parts) != 4 or len(text) > 15 or text.strip(FORMAT_DIGITS + "."):
        return False
    return all(part and int(part) < 256 and part == str(int(part)) for part in parts)

def is_ipv6_format(text):
    head, _, last = text.rpartition(":")
    left, gap, right = (head + ":0:0" if is_ipv4_format(last) else text).partition("::")
    groups = [group for side in (left, right) if side for group in side.split(":")]
    fits = len(groups) < 8 if gap else len(groups) == 8
    return fits and all(0 < len(group) < 5 and not group.strip(FORMAT_HEX) for group in groups)

def is_email_format(text):
    name, _, domain = text.rpartition("@")
    if len(name) > 1 and name[0] == name[-1] == '"':
        bare = name[1:-1].replace("\\\\", "").replace('\\"', "")
        named = name.isascii() and name.isprintable() and '"' not in bare and bare[-1:] != "\\"
    else:
        named = all(name.split(".")) and not name.strip(
            FORMAT_ALPHANUMERIC + ".!#$%&'*+-/=?^_`{|}~"
        )
    if domain.startswith("[") and domain.endswith("]"):
        is_six = domain[1:6].lower() == "ipv6:"
        return named and (is_ipv6_format(domain[6:-1]) if is_six else is_ipv4_format(domain[1:-1]))
    return named and is_hostname_format(domain)

def is_uri_authority(text):
    user, _, host = text.rpartition("@")
    if ":" in host and not host.endswith("]"):
        host, _, port = host.rpartition(":")
        if port.strip(FORMAT_DIGITS):
            return False
    literal = host.startswith("[") and host.endswith("]") and is_ipv6_format(host[1:-1])
    return (literal or not host.strip(FORMAT_URI_PLAIN)) and not user.strip(FORMAT_URI_PLAIN + ":")

def is_uri_reference_format(text):
    if any(len(part) < 2 or part[:2].strip(FORMAT_HEX) for part in text.split("%")[1:]):
        return False
    rest, _, fragment = text.partition("#")
    rest, _, query = rest.partition("?")
    if ":" in rest.partition("/")[0]:
        scheme, _, rest = rest.partition(":")
        if not scheme[:1].isalpha() or scheme.strip(FORMAT_ALPHANUMERIC + "+-."):
            return False
    if rest.startswith("//"):
        authority, _, rest = rest[2:].partition("/")
        if not is_uri_authority(authority):
            return False
    return not (rest + query + fragment).strip(FORMAT_URI_PLAIN + ":@/?")

def is_uri_format(text):
    has_scheme = text.lstrip(FORMAT_ALPHANUMERIC + "+-.").startswith(":")
    return has_scheme and is_uri_reference_format(text)

def is_uuid_format(text):
    return [*map(len, text.split("-"))] == [8, 4, 4, 4, 12] and not text.strip(FORMAT_HEX + "-")

def is_pointer_format(text):
    return text[:1] in ("", "/") and all(part[:1] in ("0", "1") for part in text.split("~")[1:])

FORMATS = {
    "date": (is_date_format, "a date such as 2025-03-31"),
    "time": (is_time_format, "a time with its zone, such as 14:30:00Z"),
    "date-time": (is_date_time_format, "a date and time such as 2025-03-31T14:30:00Z"),
    "duration": (is_duration_format, "a duration such as P3DT12H"),
    "email": (is_email_format, "an e-mail address"),
    "hostname": (is_hostname_format, "a host name such as shop.example.com"),
    "ipv4": (is_ipv4_format, "an IPv4 address such as 192.0.2.1"),
    "ipv6": (is_ipv6_format, "an IPv6 address such as 2001:db8::1"),
    "uri": (is_uri_format, "a full address such as https://example.com/page"),
    "uri-reference": (is_uri_reference_format, "an address such as /page or https://example.com"),
    "uuid": (is_uuid_format, "a UUID such as 3f2b8c1e-7d4a-4e9b-a6c5-0d1e2f3a4b5c"),
    "json-pointer": (is_pointer_format, "a JSON Pointer such as /items/0"),
}
KNOWN_FORMATS = (
    "date time date-time duration email hostname ipv4 ipv6 uri uri-reference uuid json-pointer"
)
UNCHECKED_FORMATS = (
    "idn-email idn-hostname iri iri-reference uri-template regex relative-json-pointer"
)

def format_keyword(part, keyword, name):
    if not isinstance(name, str):
        raise keyword_error(part, keyword, 'the name of a format, such as "date"')
    if not part["job"]["formats"]:
        return None
    if name in FORMATS:
        test, words = FORMATS[name]
        rule = new_rule(keyword, lambda: "must be " + words)
        return lambda value: () if test(value) else (((), rule, value),)
    if name in KNOWN_FORMATS.split():
        raise schema_error(part, f'("{name}") {LEFT_OUT_OF_SNIPPET}', keyword)
    if name in UNCHECKED_FORMATS.split():
        raise schema_error(part, f'("{name}") cannot be checked. Use a pattern instead', keyword)
    return None

# --- Finds the answers in a reply, through any mix of envelopes, lists, prose and encodings.

ANSWER = "answer"
# Has the answer's fields but cannot be one. Outside an article, it contradicts an answer.
RIVAL = "rival"
# Looks a little like an answer, as a quoted tool result or a repeated template does.
DOUBTFUL = "doubtful"
ENVELOPE = "envelope"

def new_reading(target):
    return {"target": target, "repairs": {}, "raw": "", "instead": "empty", "sides": [], "kept": []}

def whole_value(text, read):
    """The text as one quoted text, number or literal, if that is all it is."""
    text = text.strip(SPACES + "\ufeff")
    if not text or text[0] not in QUOTES + "-0123456789tfnTFN":
        return []
    try:
        value, end, repairs = read(text + " ", fold_quotes(text) + " ", 0)
    except ValueError:
        return []
    return [(value, repairs, text)] if end == len(text) else []

def values_in_prose(prose, reading):
    """What a text with no object or list in it may still hold."""
    refuse_foreign_prose(prose)
    if prose[:20].lower().startswith(tuple(ERROR_OPENINGS)):
        raise ValueError("agent_error")
    is_one_block = prose.startswith("```") and prose.find("```", 3) in (-1, len(prose) - 3)
    words = prose.strip("`").removeprefix("json").strip() if is_one_block else prose
    found = whole_value(words, reading["target"]["read"])
    found = reading["target"]["as_wording"](words, found) or found
    if found and is_one_block:
        reading["repairs"]["code_fence"] = True
    if words and reading["instead"] != "reasoning_only":
        reading["instead"] = "prose"
    return found

def split_text(text, reading, encodings):
    """The values in a text, and the prose around them."""
    clues, read, repairs = reading["target"]["clues"], reading["target"]["read"], reading["repairs"]
    as_wording = reading["target"]["as_wording"]
    if encodings <= MAX_ENCODINGS and (found := whole_value(text, read)):
        return as_wording(text.strip(), found) or found, ["", ""]
    folded = fold_quotes(text)
    try:
        found, prose = scan_text(text, folded, clues, read, repairs, encodings)
    except ValueError as failure:
        # n8n's messages and written calls quote what cannot be parsed.
        refuse_foreign_prose(text[:200].partition("{")[0])
        if failure.args[0] != "malformed" or "“" not in folded:
            raise ValueError(failure.args[0]) from None
        # A text may open with a straight quote and close with a typographic one.
        found, prose = scan_text(text, folded.replace("“", '"'), clues, read, repairs, encodings)
        repairs["smart_quotes"] = True
    if "reasoning" in repairs:
        reading["instead"] = "reasoning_only"
    if not found or (as_wording(text, found) and not all(map(is_markup, prose))):
        return values_in_prose(joined(found, prose).strip(), reading), ["", ""]
    return found, prose

def is_shown(label):
    """Whether a key or a label names what follows as an example, an input or a source."""
    classes = classes_of("".join(sentences(label[-200:])[-1:]))
    return "example" in classes or only_shows(classes, True)

def candidates(found, prose, in_article, target):
    """Which of several values to read: what a model only shows is no rival to its answer."""
    kinds = [target["kind_of"](value, True) for value, _, _ in found]
    answers = [index for index, kind in enumerate(kinds) if kind == ANSWER]
    if answers and in_article:
        sides = {i: (found[i][2], *without_fence(prose[i], prose[i + 1])) for i in answers}
        kept = [index for index in answers if not doubt_about(*sides[index], True, True)] or answers
        ends_in_rival = kinds[-1] == RIVAL and is_markup(prose[-1]) and kept[0] > 0
        return [*kept, len(found) - 1] if ends_in_rival else kept
    kept = []
    for index, (value, _, _) in enumerate(found):
        is_early = answers and index < answers[0] and kinds[index] != RIVAL
        fault = envelope_fault(value)[0] if is_early and isinstance(value, dict) else ""
        is_doubtful = kinds[index] == DOUBTFUL
        # No tool ran if the model wrote the call itself, and no word explains this error away.
        if is_early and is_json_call(value) and is_markup(prose[index + 1].partition("\n")[0]):
            raise ValueError("tool_call")
        if fault and is_markup(prose[index + 1]):
            raise ValueError(fault)
        is_list = isinstance(value, list) and answers not in ([], [index])
        is_citation = is_list and not value[1:] and (is_doubtful or is_shown(prose[index]))
        if not is_citation and not fault and not (is_early and is_doubtful):
            kept.append(index)
    return kept

def weigh_prose(scan, places, in_article, reading):
    """Keep the prose around the answers at these places, and note how each stands in it."""
    (found, prose), repairs = scan, reading["repairs"]
    texts = [*prose]
    if len(places) < len(found):  # A value that is no answer is part of the prose.
        bounds = zip([-1, *places], [*places, len(found)], strict=True)
        texts = [joined(found[last + 1 : end], prose[last + 1 : end + 1]) for last, end in bounds]
    for index, place in enumerate(places):
        refuse_fragment(prose[place], prose[place + 1], reading["target"]["clues"])
        sides = without_fence(texts[index], texts[index + 1])
        if sides[0] != texts[index]:
            texts[index : index + 2], repairs["code_fence"] = sides, True
        if "".join(sides).strip(SPACES + "}]"):
            reading["sides"].append((found[place][2], *sides, in_article))
    if rest := "".join(texts).strip(SPACES + '"\ufeff'):
        repairs["surrounding_text" if rest.strip(SPACES + "}]") else "stray_closer"] = True
    reading["kept"] += [text.strip(SPACES) for text in texts if not is_markup(text)]

def answers_in_text(text, reading, depth, encodings):
    reading["raw"] = reading["raw"] or text
    target = reading["target"]
    found, prose = split_text(text, reading, encodings)
    words = "\n".join(prose).strip()
    if words and [*map(str.strip, prose)] == ["```json", "```"]:
        words, found[0][1]["code_fence"] = "", True  # The commonest reply needs no weighing.
    in_article = bool(words) and is_article(words, "".join([each[2][:300] for each in found]))
    # An article may show a call or an error as code.
    if plain := "".join("".join(words.split("```")[::2]).split("`")[::2]) if in_article else words:
        refuse_foreign_prose(plain)
    answers, places = [], []
    for place in candidates(found, prose, in_article, target) if found[1:] else range(len(found)):
        value, repairs, _ = found[place]
        inner = find_answers(value, True, reading, depth + 1, encodings + 1)
        if "last_brace" in repairs and not (inner and all(map(target["is_complete"], inner))):
            raise ValueError("truncated")
        if inner:
            reading["repairs"].update(repairs)
            answers += inner
            places.append(place)
        elif reading["instead"] == "prose" and isinstance(value, dict) and len(value) == 1:
            reading["instead"] = "wrong_shape"
    if places and (words or found[1:]):
        weigh_prose((found, prose), places, in_article, reading)
    return answers

def answers_in_list(members, reading, depth, encodings):
    answers = []
    pieces, unanswered = [], False
    for member in members:
        if is_text_block(member) and "status" not in member:
            if fault := envelope_fault(member)[0]:
                raise ValueError(fault)
            pieces.append(member["text"])
        else:
            inner = find_answers(member, False, reading, depth + 1, encodings)
            answers += inner
            if isinstance(member, str) and reading["instead"] == "prose":
                reading["instead"] = "wrong_shape"
            keys = member if isinstance(member, dict) else {}
            is_last_word = answers and keys.get("role") == "assistant"
            is_item = is_last_word or not ("type" in keys or "role" in keys)
            unanswered = unanswered or bool(is_item and not inner)
    if answers and unanswered:
        # One of several items has an answer and another has none: neither speaks for both.
        raise ValueError("conflicting")
    if pieces:
        answers += answers_in_text("".join(pieces), reading, depth + 1, encodings)
    return answers

def answers_in_envelope(envelope, reading, depth, encodings):
    passed_over = marked_as(envelope, PASSED_OVER)
    # Keys such as `content` and `reasoning` mean nothing in JSON of the model's own.
    is_from_model = envelope.get("role") in ("assistant", "model")
    is_message = is_from_model or envelope.keys() & {"output", *ENDING_KEYS}
    has_reasoning = (is_message or len(envelope) == 1) and any(map(envelope.get, REASONING_KEYS))
    if passed_over == "reasoning" or has_reasoning:
        reading["instead"] = "reasoning_only"
    if passed_over:
        return []
    fault, message = envelope_fault(envelope)
    if fault:
        reading["raw"] = reading["raw"] or message
        raise ValueError(fault)
    # Beside an agent's output, the other fields are the user's own and may hold anything.
    output = output_key(envelope)
    keys = [output] if output in envelope else [key for key in envelope if key in WRAPPER_KEYS]
    if len(envelope) == 1 and not keys:  # A key of the model's own may hold a whole answer.
        [(key, inner)] = envelope.items()
        is_whole = isinstance(inner, dict) and reading["target"]["is_complete"](inner)
        keys = [key] if is_whole and key != "data" and not is_shown(key) else []
    answers = []
    for key in keys:
        answers += find_answers(envelope[key], False, reading, depth + 1, encodings)
    is_flat = not any(isinstance(envelope[key], (dict, list)) for key in keys)
    is_own = is_flat and not is_message and [*envelope] not in (["text"], ["response"])
    if envelope and (not keys or is_own) and reading["instead"] != "reasoning_only":
        reading["instead"] = "schema_echo" if looks_like_schema(envelope) else "wrong_shape"
    return answers

def find_answers(value, verbatim, reading, depth, encodings):
    """Every answer in a value. `verbatim` says that it is exactly what a text spelled out."""
    if reading["target"]["kind_of"](value, verbatim) != ENVELOPE:
        return [value]
    if depth > MAX_REPLY_DEPTH:
        raise ValueError("too_deep")
    if isinstance(value, str):
        answers = answers_in_text(value, reading, depth, encodings)
    elif isinstance(value, list):
        answers = answers_in_list(value, reading, depth, encodings)
    elif isinstance(value, dict):
        answers = answers_in_envelope(value, reading, depth, encodings)
    else:
        if value is not None and reading["instead"] == "empty":
            reading["instead"] = "wrong_shape"
        return []
    if answers and (encodings or not isinstance(value, str)):
        reading["repairs"]["double_encoded" if isinstance(value, str) else "envelope"] = True
    return answers

def read_answers(reply, reading):
    """Every answer in a reply. Raises `ValueError` with a reason code if none can be trusted."""
    reply = reply.decode() if isinstance(reply, (bytes, bytearray)) else reply
    return find_answers(take_in(reply, reading["repairs"]), False, reading, 0, 0)

def with_text(report, reading):
    """The report, with the prose that stood around the answer added to any that it has."""
    texts = reading["kept"] and dict.fromkeys(filter(None, [report.get("text"), *reading["kept"]]))
    return report | {"text": "\n\n".join(texts)} if texts else report

def refusal_report(refusal, reply, reading):
    """The `hardwall` key for a refusal, whose arguments are the reason and any violations."""
    text = reply if isinstance(reply, str) else reading["raw"] or show(reply, MAX_RAW_CHARACTERS)
    violations = [found for found in refusal.args[1:] if isinstance(found, dict)]
    raw = text[:MAX_RAW_CHARACTERS]
    raw = raw if raw.isascii() else whole_characters(raw)
    reason = "malformed" if isinstance(refusal, UnicodeError) else refusal.args[0]
    return {"ok": False, "reason": reason, "violations": violations, "raw": raw}

# --- The keywords that apply a schema to the fields of an object or the items of a list.

def named_children(part, keyword):
    schemas = part["schema"][keyword]
    if not isinstance(schemas, dict) or not all(isinstance(name, str) for name in schemas):
        raise keyword_error(part, keyword, 'an object such as {"id": {"type": "string"}}')
    return {name: child_part(part, keyword, name) for name in schemas}

def listed_checks(part, keyword):
    schemas = part["schema"][keyword]
    if not isinstance(schemas, list) or not schemas:
        raise keyword_error(part, keyword, 'a list of schemas, such as [{"type": "string"}]')
    return [child_part(part, keyword, index)["check"] for index in range(len(schemas))]

def leftover_check(part, keyword):
    """The check for members that nothing else covers. `false` is reported under its keyword."""
    check = child_part(part, keyword)["check"]
    return forbidding_check(keyword) if part["schema"][keyword] is False else check

def walk_fields(part, children):
    """One walk over the fields, which also serves `required` and `additionalProperties`."""
    schema = part["schema"]
    fields = {name: (child["passes"], child["check"]) for name, child in children.items()}

    def walker(others, not_an_object):
        unlisted = part.get("unlisted", ((str, int, float, dict, list), lambda _: ()))
        required, needed = part.get("required"), {*schema.get("required", ())}
        # An object with all the listed fields cannot lack a required one that is among them.
        complete = len(fields) if fields.keys() >= needed else float("inf")
        needs_all = fields.keys() == needed

        def check(value):
            if not isinstance(value, dict):
                return not_an_object(value)
            faults = ()
            enough = complete
            for name in value:  # Quicker than items() on objects of a usual size.
                if name in fields:
                    passes, check_member = fields[name]
                else:
                    passes, check_member = unlisted
                    enough += 1
                member = value[name]
                if not isinstance(member, passes) and (found := check_member(member)):
                    faults += faults_under(name, found)
                    if len(faults) >= MAX_VIOLATIONS:
                        return faults
            if required and len(value) < enough and (needs_all or not value.keys() >= needed):
                faults = required(value) + faults
            if others:
                for other in others:
                    faults += other(value)
            return faults

        return check

    part["walkers"]["object"] = walker

def properties_keyword(part, keyword, _):
    walk_fields(part, named_children(part, keyword))

def stray_field_check(keyword, names):
    rule = new_rule(keyword, lambda: f"must be left out (the fields are {first_few(names)})")
    return lambda member: (((), rule, member),)

def additional_properties_keyword(part, keyword, schema):
    fields = named_children(part, "properties") if "properties" in part["schema"] else {}
    check_member = leftover_check(part, keyword)
    if "patternProperties" not in part["schema"]:
        if fields and schema is False:
            check_member = stray_field_check(keyword, [*fields])
        part["unlisted"] = child_part(part, keyword)["passes"], check_member
        walk_fields(part, fields)
        return None
    # patternProperties fills `searches`, so a snippet without that keyword needs no matcher.
    searches = part.setdefault("searches", [])

    def check(value):
        extra = [name for name in value if name not in fields]
        for search in searches:
            extra = [name for name in extra if not (isinstance(name, str) and search(name))]
        return member_faults(value, ((name, check_member) for name in extra))

    return None if schema is True else check

def property_names_keyword(part, keyword, _):
    check_name = child_part(part, keyword)["check"]

    def check(value):
        faults = ()
        for name in value:
            for _, (_, wants, found), _ in check_name(name):
                faults += (((name,), (keyword, wants, found), name),)
            if len(faults) >= MAX_VIOLATIONS:
                break
        return faults

    return check

def prefix_items_keyword(part, keyword, _):
    checks = listed_checks(part, keyword)
    return lambda value: member_faults(value, enumerate(checks[: len(value)]))

def walk_later_items(part, keyword, start):
    passes, check_member = child_part(part, keyword)["passes"], leftover_check(part, keyword)

    def walker(others, not_a_list):
        # A list whose size is from `least` to `most` passes `others` with no call.
        least, most = part["schema"].get("minItems", 0), part["schema"].get("maxItems", 2**30 - 1)
        if len(others) > len(part["schema"].keys() & {"minItems", "maxItems"}):
            most = -1

        def check(value):
            if not isinstance(value, list):
                return not_a_list(value)
            faults = ()
            if others and not least <= len(value) <= most:
                for other in others:
                    faults += other(value)
            index = start  # Counting by hand is quicker than enumerate() on short lists.
            for member in value[start:] if start else value:
                if not isinstance(member, passes) and (found := check_member(member)):
                    faults += faults_under(index, found)
                    if len(faults) >= MAX_VIOLATIONS:
                        break
                index += 1
            return faults

        return check

    part["walkers"]["array"] = walker

def items_keyword(part, keyword, schema):
    prefix = listed_checks(part, "prefixItems") if "prefixItems" in part["schema"] else []
    if not isinstance(schema, list):
        walk_later_items(part, keyword, len(prefix))
        return None
    if prefix or part["draft"] == "2020-12":
        raise keyword_error(part, keyword, "one schema (a list of schemas goes in prefixItems)")
    return prefix_items_keyword(part, keyword, schema)

def additional_items_keyword(part, keyword, _):
    if "prefixItems" in part["schema"]:
        raise schema_error(part, "does not go with prefixItems. Rename it to items", keyword)
    child_part(part, keyword)
    if isinstance(prefix := part["schema"].get("items"), list):
        walk_later_items(part, keyword, len(prefix))

def contains_keyword(part, keyword, schema):
    check_member = child_part(part, keyword)["check"]
    least = stated_count(part, "minContains") if "minContains" in part["schema"] else 1
    most = stated_count(part, "maxContains") if "maxContains" in part["schema"] else None

    def too(broken, words, limit, count):
        rule = new_rule(
            broken if broken in part["schema"] else keyword,
            lambda: f"must have {words} {counted(limit, 'item')} fitting {show(schema)}",
            lambda _: f"it has {count}",
        )
        return (((), rule, None),)

    def check(value):
        count = 0
        for member in value:
            count += not check_member(member)
            if count >= least and most is None:
                return ()
        if most is not None and count > most:
            return too("maxContains", "at most", most, count)
        return too("minContains", "at least", least, count) if count < least else ()

    return check

def contains_limit_keyword(part, keyword, _):
    stated_count(part, keyword)

# --- Recognises the contract and brings its fields into their one spelling.

STATUS_BY_LETTERS = {status.replace("_", ""): status for status in STATUSES}
SEPARATORS = UNCHANGED | str.maketrans("", "", "_- \\")
TEMPLATE_WORDS = {"", *PLACEHOLDER_WORDS}
KNOWN_KEYS = {*CONTRACT_FIELDS, "hardwall"}

def letters_of(name):
    return name.strip().lower().translate(SEPARATORS)

def known_status(written):
    """The status that differs from this only in case and separators, or nothing."""
    text = written if isinstance(written, str) else ""
    return text if text in STATUSES or not text else STATUS_BY_LETTERS.get(letters_of(text), "")

def is_template(status, summary):
    """Whether the fields still hold what a prompt shows in their place."""
    if isinstance(status, dict):
        return "enum" in status or "type" in status
    if isinstance(status, str) and status not in STATUSES:
        return status in PLACEHOLDER_WORDS or len([n for n in STATUSES if n in status]) > 1
    if not (words := summary.strip().lower() if isinstance(summary, str) else ""):
        return False
    if words[0] in "<[":
        return words.find(">" if words[0] == "<" else "]") == len(words.rstrip(".")) - 1 > 3
    return TEMPLATE_WORDS.issuperset(words.strip("{}.").split(" ", 8))

def is_unfilled(summary, data):
    # A longer summary is the work itself, which may well be a template.
    words = summary.lower() if len(summary) < 200 else ""
    return holds(words, *PLACEHOLDER_PHRASES) or holds_slot(words) or holds_placeholder(data)

def denies_success(key, value, summary):
    """Whether a key beside the contract's own says that the work was not done."""
    name = letters_of(key)
    if name in CONTRADICTING_KEYS["when_failed"] and isinstance(value, str):
        return value.lower() in CUES["failure"] or known_status(value) in STATUSES[1:]
    if value is False or value == "false":
        # "refund_issued": false denies "The refund is issued", and not "It is not issued".
        is_claimed = f"is {key.rpartition('_')[2]}" in summary.replace("was ", "is ")
        return is_claimed or name.removeprefix("is") in CONTRADICTING_KEYS["when_false"]
    is_set = bool(value) and name != "error" and value not in ("none", "None", "no", "null")
    return is_set and holds(name, *CONTRADICTING_KEYS["when_set"])

def contract_kind(value, verbatim):
    if not isinstance(value, dict):
        return ENVELOPE
    fields = value
    if "status" not in value or "summary" not in value:
        fields = {key.strip().lower(): member for key, member in value.items()}
    status, summary = fields.get("status"), fields.get("summary")
    known = known_status(status)
    if known or ("status" in fields and isinstance(summary, str)):
        # Only a template that claims success, or nothing, may be passed over for a later answer.
        if known in ("", "resolved") and is_template(status, summary):
            return DOUBTFUL
        return ANSWER if known and "summary" in fields else RIVAL
    # OpenAI's envelopes have a status and a summary of their own.
    if "output" in value or "type" in value:
        return ENVELOPE
    if "status" not in fields and "summary" not in fields:
        # Either field alone may be the rest of a contract that was split in two.
        return DOUBTFUL if "missing" in fields or [*fields] == ["data"] else ENVELOPE
    return RIVAL if "summary" in fields and ("data" in fields or "missing" in fields) else DOUBTFUL

def has_every_field(answer):
    return {key.strip().lower() for key in answer}.issuperset(CONTRACT_FIELDS)

def refuse_field(reason, fields, name, keyword, wanted):
    actual = show(fields[name]) if name in fields else "absent"
    message = f"{name} must be {wanted}, but it is {actual}."
    keyword = keyword if name in fields else "required"
    raise ValueError(reason, {"path": name, "keyword": keyword, "message": message})

def set_once(members, key, value, path):
    if not same_json(first := members.setdefault(key, value), value):
        message = f"{path} must have one value, but it is both {show(first)} and {show(value)}."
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
            set_once(fields, name, value, name)
            if name != key:
                repairs["key_case"] = True
        elif key != "hardwall":
            others[key] = value
    return fields, others

def container_field(fields, name, repairs, read):
    """`data` or `missing`, decoded if it came as text, and empty if it holds nothing."""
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
        return {} if name == "data" else []
    return value

def shape_contract(answer, repairs, read):
    """The four fields of an answer. Raises `ValueError` with a reason code and a violation."""
    fields, others = split_fields(answer, repairs)
    status, summary = known_status(fields.get("status")), fields.get("summary")
    is_schema = not status and looks_like_schema(answer)
    if is_schema or is_template(status or fields.get("status"), summary):
        raise ValueError("schema_echo")
    if not status:
        reason = "unknown_status" if isinstance(fields.get("status"), str) else "wrong_shape"
        refuse_field(reason, fields, "status", "enum", "one of " + ", ".join(STATUSES))
    if status != fields["status"]:
        repairs["status_spelling"] = True
    if not isinstance(summary, str) or not summary.replace("\u200b", "").strip():
        keyword = "minLength" if isinstance(summary, str) else "type"
        refuse_field("no_summary", fields, "summary", keyword, "a text that says what happened")

    data = container_field(fields, "data", repairs, read)
    if not isinstance(data, dict):
        refuse_field("wrong_shape", fields, "data", "type", "an object")
    missing = container_field(fields, "missing", repairs, read)
    if not isinstance(missing, list) or (missing and not all(isinstance(n, str) for n in missing)):
        refuse_field("wrong_shape", fields, "missing", "type", "a list of names")
    if missing and status == "resolved":
        wanted = "empty when the status is resolved"
        refuse_field("resolved_with_missing", fields, "missing", "maxItems", wanted)
    if status == "resolved" and is_unfilled(summary, data):
        raise ValueError("schema_echo")

    contract = {"status": status, "summary": summary, "data": data, "missing": missing}
    if others:
        repairs["extra_keys"] = True
        contract["data"] = data = dict(data)
        for key, value in others.items():
            if status == "resolved" and denies_success(key, value, summary):
                refuse_field("contradicted", others, key, "not", "absent or agree with resolved")
            set_once(data, key, value, "data." + key[:60])
    if others or "field_as_text" in repairs:
        # Both repairs put values one level deeper, which may be past the limit.
        take_in(contract, repairs)
    return contract

# --- The keywords that apply further schemas to the same value.

IN_PLACE_KEYWORDS = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"} | {
    "dependencies",
    "dependentSchemas",
    "$ref",
    "$dynamicRef",
}
# A branch that fails one of these asks for a different value, not for a correction to this one.
CHOICE_KEYWORDS = {"type", "const", "enum", "false", "anyOf", "oneOf"}

def all_of_keyword(part, keyword, _):
    branches = listed_checks(part, keyword)

    def check(value):
        faults = ()
        for branch in branches:
            faults += branch(value)
            if faults and len(faults) >= MAX_VIOLATIONS:
                break
        return faults

    return check

def merged_fault(keyword, faults):
    """One fault that offers what each branch wants at the same place."""
    wants = tuple({want: None for _, rule, _ in faults for want in rule[1]})
    steps, (first, _, found), value = faults[0]
    alike = all(rule[0] == first for _, rule, _ in faults)
    return ((steps, (first if alike else keyword, wants, found), value),)

def branch_distance(faults):
    """A field outside its enum weighs more than other faults, as it may be the branch's tag."""
    return sum([3 if rule[0] == "enum" and len(steps) == 1 else 1 for steps, rule, _ in faults])

def closest_faults(keyword, failures):
    """The faults of the branch that the value was most likely meant to fit."""
    # First set aside the branches for another type, then those for another tag field.
    for depth, telling in (0, CHOICE_KEYWORDS), (1, {"const"}):
        failures = [
            faults
            for faults in failures
            if not any(len(steps) == depth and rule[0] in telling for steps, rule, _ in faults)
        ] or failures
    if len(failures) == 1:
        return failures[0]
    choices = [
        {fault[0]: fault for fault in faults if len(faults) == 1 or fault[1][0] in CHOICE_KEYWORDS}
        for faults in failures
    ]
    for steps in choices[0]:
        if all(steps in choice for choice in choices):
            return merged_fault(keyword, [choice[steps] for choice in choices])
    lone = [faults[0] for faults in failures if len(faults) == 1]
    absent = [
        *{steps[0]: None for steps, rule, _ in lone if rule[0] == "required" and not steps[1:]}
    ]
    if len(absent) < 2:
        return min(failures, key=branch_distance)
    others = " or ".join(map(show, absent[1:]))
    return presence_check(keyword, absent[:1], f" unless {others} is given")({})

def any_of_keyword(part, keyword, _):
    branches = listed_checks(part, keyword)

    def check(value):
        failures = []
        for branch in branches:
            if not (faults := branch(value)):
                return ()
            failures.append(faults)
        return closest_faults(keyword, failures)

    return check

def one_of_keyword(part, keyword, _):
    branches = listed_checks(part, keyword)

    def check(value):
        results = [branch(value) for branch in branches]
        if (fits := results.count(())) < 2:
            return () if fits else closest_faults(keyword, results)
        fitting = " and ".join(str(n) for n, faults in enumerate(results, 1) if not faults)
        rule = new_rule(
            keyword,
            lambda: "must fit exactly one alternative",
            lambda _: f"{it_is(value)}, which fits alternatives {fitting}",
        )
        return (((), rule, value),)

    return check

def not_keyword(part, keyword, schema):
    forbidden = child_part(part, keyword)["check"]
    rule = new_rule(keyword, lambda: f"must not fit {show(schema)}")
    return lambda value: () if forbidden(value) else (((), rule, value),)

def if_keyword(part, keyword, _):
    condition, then, otherwise = (
        child_part(part, name)["check"] if name in part["schema"] else lambda _: ()
        for name in (keyword, "then", "else")
    )
    return lambda value: otherwise(value) if condition(value) else then(value)

def outcome_keyword(part, keyword, _):
    child_part(part, keyword)

def dependent_keyword(part, keyword, entries):
    if not isinstance(entries, dict):
        raise keyword_error(part, keyword, "an object whose keys are field names")
    checks = {}
    for name, entry in entries.items():
        if keyword != "dependentSchemas" and is_name_list(entry):
            checks[name] = presence_check(keyword, entry, f" when {show(name)} is given")
        elif keyword == "dependentRequired":
            raise schema_error(part, f"must list field names, but {it_is(entry)}", keyword, name)
        else:
            checks[name] = child_part(part, keyword, name)["check"]

    def check(value):
        faults = ()
        for name, dependent in checks.items():
            if name in value and len(faults) < MAX_VIOLATIONS:
                faults += dependent(value)
        return faults

    return check

# --- The keywords that hold a regular expression.

MAX_KEPT_NAMES = 200

def schema_search(part, source, *steps):
    searches = part["job"].setdefault("patterns", {})
    if source not in searches:
        try:
            searches[source] = pattern_search(source)
        except ValueError as problem:
            raise schema_error(part, str(problem), *steps) from None
    return searches[source]

def pattern_keyword(part, keyword, source):
    if not isinstance(source, str):
        raise keyword_error(part, keyword, 'a regular expression in quotes, such as "^[0-9]+$"')
    search = schema_search(part, source, keyword)
    rule = new_rule(keyword, lambda: f"must match the pattern {show(source, 120)}")
    return lambda value: () if search(value) else (((), rule, value),)

def pattern_properties_keyword(part, keyword, _):
    checks = [
        (schema_search(part, source, keyword, source), child["check"])
        for source, child in named_children(part, keyword).items()
    ]
    part.setdefault("searches", []).extend(search for search, _ in checks)
    # The checks for each field name are kept, as the items of one run share their names.
    kept = {}

    def checks_for(name):
        if not isinstance(name, str):
            return []
        matching = [check_member for search, check_member in checks if search(name)]
        if len(kept) < MAX_KEPT_NAMES and len(name) < 100:
            kept[name] = matching
        return matching

    def check(value):
        faults = ()
        for name in value:
            for check_member in kept[name] if name in kept else checks_for(name):
                if found := check_member(value[name]):
                    faults += faults_under(name, found)
                    if len(faults) >= MAX_VIOLATIONS:
                        return faults
        return faults

    return check

# --- $ref and $dynamicRef, which are linked to their targets once the whole schema has compiled.

def definitions_keyword(part, keyword, _):
    named_children(part, keyword)

def identifier_keyword(part, keyword, name):
    if not isinstance(name, str):
        raise keyword_error(part, keyword, "text")
    if keyword != "$id" and not name.replace("-", "_").replace(".", "_").isidentifier():
        raise keyword_error(part, keyword, 'a plain name such as "address"')
    if part["draft"] == "2020-12" and name.partition("#")[2]:
        raise keyword_error(part, keyword, "an address with no # part, which goes in $anchor")

def reference_keyword(part, keyword, address):
    if not isinstance(address, str):
        raise keyword_error(part, keyword, 'text such as "#/$defs/address"')
    target = []
    part["job"].setdefault("links", []).append((part, keyword, target))
    part["job"]["finish"] = link_references
    while "parent" in part and "refers" not in part:
        part["refers"], part = True, part["parent"]
    return lambda value: target[0](value)

def joined_address(base, address):
    """Resolve an address that has no fragment against a base, as RFC 3986 does."""
    if not address or address.startswith("?"):
        return base.partition("?")[0] + address if address else base
    if ":" not in address.partition("/")[0]:
        scheme, _, path = base.partition("?")[0].partition(":")
        host = "//" + path[2:].partition("/")[0] if path.startswith("//") else ""
        folder = path[len(host) :].rpartition("/")[0]
        lead = host if address.startswith("/") else f"{host}{folder}/"
        address = f"{scheme}:{'' if address.startswith('//') else lead}{address}"
    kept = []
    for segment in address.split("/"):
        if segment == ".." and len(kept) > (3 if kept[1:2] == [""] else 1):
            kept.pop()
        elif segment not in (".", ".."):
            kept.append(segment)
    return "/".join(kept) + ("/" if address.endswith(("/.", "/..")) else "")

def percent_decoded(text):
    first, *rest = text.encode("utf-8", "replace").split(b"%")
    for part in rest:
        escaped = len(part) > 1 and not part[:2].strip(b"0123456789abcdefABCDEF")
        first += bytes([int(part[:2], 16)]) + part[2:] if escaped else b"%" + part
    return first.decode("utf-8", "replace")

def part_keyword(part, keyword):
    return part["schema"].get(keyword, "") if isinstance(part["schema"], dict) else ""

def set_bases(parts):
    for part in parts:
        if "base" not in part:
            address = part_keyword(part, "$id").partition("#")[0]
            part["base"] = joined_address(part["parent"].get("base", "schema:/"), address)

def named_parts(parts):
    """Nodes by address and anchor, and the dynamic anchors that each address declares."""
    named = {}
    dynamic = {}
    for part in parts:
        address, _, fragment = part_keyword(part, "$id").partition("#")
        anchor = part_keyword(part, "$dynamicAnchor")
        names = [name for name in (fragment, anchor, part_keyword(part, "$anchor")) if name]
        for name in [*names, ""] if address or part is parts[0] else names:
            if named.setdefault((part["base"], name), part)["schema"] != part["schema"]:
                raise schema_error(part, "has the same $id or anchor as another part. Rename one")
        if anchor:
            dynamic.setdefault(part["base"], set()).add(anchor)
    return named, dynamic

def referenced_part(part, keyword, named, placed):
    """The target's schema and location, and the nearest compiled part at or above it."""
    reference = part["schema"][keyword]
    address, _, fragment = reference.partition("#")
    base, fragment = joined_address(part["base"], address), percent_decoded(fragment)
    if (base, "") not in named:
        problem = "is outside this schema, and nothing is downloaded. Copy that part into $defs"
        raise schema_error(part, f"({show(reference, 200)}) {problem}", keyword)
    problem = f"({show(reference, 200)}) points to nothing. Check its spelling"
    anchor, *tokens = fragment.split("/")
    if (base, anchor) not in named or (anchor and tokens):
        raise schema_error(part, problem, keyword)
    if keyword == "$dynamicRef" and anchor == part_keyword(named[base, anchor], "$dynamicAnchor"):
        base = part["scope"].get(anchor, base)
    nearest = named[base, anchor]
    schema, location = nearest["source"], nearest["location"]
    for token in tokens:
        step = token.replace("~1", "/").replace("~0", "~")
        if isinstance(schema, list) and step.isdecimal() and len(step) < 10:
            step = int(step)
            if step >= len(schema):
                raise schema_error(part, problem, keyword)
        elif not isinstance(schema, dict) or step not in schema:
            raise schema_error(part, problem, keyword)
        schema, location = schema[step], (*location, step)
        nearest = placed.get(location, nearest)
    return schema, location, nearest

def link_references(parts):
    """Give each reference its target, and return the check of the whole schema.

    A target is compiled once for each dynamic scope that reaches it, so $dynamicRef is settled
    here and costs nothing when a value is checked.
    """
    set_bases(parts)
    named, dynamic = named_parts(parts)
    placed = {part["location"]: part for part in parts}
    compiled = {}

    def entered(scope, base):
        return dict.fromkeys(dynamic[base], base) | scope if base in dynamic else scope

    def register(batch):
        set_bases(batch)
        for part in batch:
            part["scope"] = entered(part["parent"].get("scope", {}), part["base"])
            compiled[part["location"], frozenset(part["scope"].items())] = part

    register(parts)
    links = parts[0]["job"]["links"]
    for part, keyword, _ in links:
        schema, location, nearest = referenced_part(part, keyword, named, placed)
        key = location, frozenset(entered(part["scope"], nearest["base"]).items())
        if key not in compiled:
            start = len(parts)
            compile_part(schema, location, part, nearest["draft"])["base"] = nearest["base"]
            register(parts[start:])
        part["children"][keyword,] = compiled[key]
    forks = any(map(part_forks, parts))
    for part, keyword, link in links:
        target = part["children"][keyword,]
        link.append(remembered_check(target) if forks and "refers" in target else target["check"])
    if looping := endless_part(parts, lambda keyword: keyword in IN_PLACE_KEYWORDS):
        problem = f"leads back to itself, or through more than {MAX_SCHEMA_LEVELS} steps, without"
        raise schema_error(looping, problem + " entering a field or an item. Remove that $ref")
    check = parts[0]["check"]
    recursive = endless_part(parts[:1], lambda keyword: keyword not in ("$defs", "definitions"))
    return (lambda value: refuse_deep_value(value) or check(value)) if recursive else check

def part_forks(part):
    """Whether two routes from this part can carry one value on to further references."""
    routes = [
        steps[0]
        for steps, child in part["children"].items()
        if "refers" in child and steps[0] not in ("$defs", "definitions")
    ]
    return len(routes) > 1 and not {"properties", "items", "prefixItems"}.issuperset(routes)

def endless_part(parts, follows):
    """A part that lies on a loop or starts an overlong chain, along the keywords to follow."""
    heights = {}
    stack = [(part, None) for part in reversed(parts) if "refers" in part]
    while stack:
        part, below = stack.pop()
        if below is not None:
            heights[id(part)] = 1 + max([heights[id(child)] for child in below], default=0)
        elif id(part) not in heights:
            heights[id(part)] = 0  # 0 marks a part whose children are still being walked.
            below = [child for steps, child in part["children"].items() if follows(steps[0])]
            stack += [(part, below), *[(child, None) for child in below]]
            continue
        if not 0 < heights[id(part)] <= MAX_SCHEMA_LEVELS:
            return part
    return None

def refuse_deep_value(value):
    """Raise RecursionError past the limit: `not` would turn an ordinary fault into a pass."""
    level = [value] if isinstance(value, (dict, list)) else []
    for depth in range(1, MAX_VALUE_LEVELS + 1):
        level = [
            member
            for parent in level
            for member in (parent.values() if isinstance(parent, dict) else parent)
            if not isinstance(member, str) and isinstance(member, (dict, list))
        ]
        if not level:
            return ()
        if len(level) * depth > 5000:  # A value that holds itself twice would double each time.
            level = [*{id(member): member for member in level}.values()]
    raise RecursionError

# --- unevaluatedProperties and unevaluatedItems: the members that no applied schema looked at.

def part_accepts(part, value):
    return not remembered_check(part)(value)

def branch_applies(part, steps, value):
    keyword, children = steps[0], part["children"]
    if keyword in ("anyOf", "oneOf"):
        # When every branch fails the value is refused anyway, and its members are not the cause.
        rivals = (child for other, child in children.items() if other[0] == keyword)
        return part_accepts(children[steps], value) or not any(
            part_accepts(rival, value) for rival in rivals
        )
    if keyword in ("if", "then", "else"):
        return ("if",) in children and part_accepts(children["if",], value) != (keyword == "else")
    if keyword in ("dependencies", "dependentSchemas"):
        return isinstance(value, dict) and steps[1] in value
    return keyword in ("allOf", "$ref", "$dynamicRef")

def unevaluated_members(origin, value):
    is_object = isinstance(value, dict)
    left = dict.fromkeys(value if is_object else range(len(value)))
    single = ("properties",) if is_object else ("prefixItems", "items")
    applied, seen = [origin], set()
    for part in applied:
        for steps, child in part["children"].items():
            keyword = steps[0]
            if keyword in IN_PLACE_KEYWORDS:
                if id(child) not in seen and branch_applies(part, steps, value):
                    seen.add(id(child))
                    applied.append(child)
            elif keyword in single and len(steps) == 2:
                left.pop(steps[1], None)
            elif keyword == "contains" and not is_object:
                left = {index: None for index in left if not part_accepts(child, value[index])}
            elif keyword == ("unevaluatedProperties" if is_object else "unevaluatedItems"):
                if part is not origin:
                    return []
            elif keyword == ("additionalProperties" if is_object else "items") or (
                keyword == "additionalItems" and not is_object and ("items", 0) in part["children"]
            ):
                return []
        for search in part.get("searches", ()) if is_object else ():
            left = {name: None for name in left if not (isinstance(name, str) and search(name))}
    return [*left]

def unevaluated_keyword(part, keyword, _):
    check_member = leftover_check(part, keyword)

    def check(value):
        members = unevaluated_members(part, value)
        return member_faults(value, ((step, check_member) for step in members))

    return check

# --- Check values against a JSON Schema of draft 2020-12 or 7.

# Each builder takes the part, the keyword and its value, and returns a check if it needs one.
KEYWORDS = {
    "type": type_keyword,
    "enum": enum_keyword,
    "const": const_keyword,
    "minimum": bound_keyword,
    "maximum": bound_keyword,
    "exclusiveMinimum": bound_keyword,
    "exclusiveMaximum": bound_keyword,
    "multipleOf": multiple_keyword,
    "minLength": size_keyword,
    "maxLength": size_keyword,
    "pattern": pattern_keyword,
    "format": format_keyword,
    "items": items_keyword,
    "prefixItems": prefix_items_keyword,
    "additionalItems": additional_items_keyword,
    "unevaluatedItems": unevaluated_keyword,
    "minItems": size_keyword,
    "maxItems": size_keyword,
    "uniqueItems": unique_keyword,
    "contains": contains_keyword,
    "minContains": contains_limit_keyword,
    "maxContains": contains_limit_keyword,
    "properties": properties_keyword,
    "patternProperties": pattern_properties_keyword,
    "additionalProperties": additional_properties_keyword,
    "unevaluatedProperties": unevaluated_keyword,
    "propertyNames": property_names_keyword,
    "required": required_keyword,
    "minProperties": size_keyword,
    "maxProperties": size_keyword,
    "dependencies": dependent_keyword,
    "dependentRequired": dependent_keyword,
    "dependentSchemas": dependent_keyword,
    "allOf": all_of_keyword,
    "anyOf": any_of_keyword,
    "oneOf": one_of_keyword,
    "not": not_keyword,
    "if": if_keyword,
    "then": outcome_keyword,
    "else": outcome_keyword,
    "$ref": reference_keyword,
    "$dynamicRef": reference_keyword,
    "$defs": definitions_keyword,
    "definitions": definitions_keyword,
    "$id": identifier_keyword,
    "$anchor": identifier_keyword,
    "$dynamicAnchor": identifier_keyword,
}
TOO_DEEP_RULE = new_rule(
    "depth",
    lambda: f"must be nested at most {MAX_VALUE_LEVELS} levels deep",
    lambda _: "it is too deep to check",
)

def compile_whole(schema, formats):
    """The compiled top of a schema. Its job holds all the parts, and the check to start from."""
    job = {"keywords": KEYWORDS, "formats": formats, "parts": [], "memo": {}}
    try:
        whole = compile_part(schema, (), {"job": job}, "")
        # An example or a provider's wrapper is a valid schema too, but one that allows anything.
        if holds_only_fields(schema):
            raise ValueError('The schema has no keyword such as "type", so it checks nothing.')
        job["check"] = job["finish"](job["parts"]) if "finish" in job else whole["check"]
    except RecursionError:
        raise ValueError("The schema is nested too deeply. Flatten it.") from None
    except ValueError as refusal:
        raise ValueError(f"{refusal}{advice_on(schema)}") from None
    return whole

def violation_lister(whole, root):
    check, memo = whole["job"]["check"], whole["job"]["memo"]
    # The words for rules and places that were at fault before, as replies repeat their mistakes.
    written = {}

    def path_and_opening(steps, rule):
        if len(written) > 10 * MAX_VIOLATIONS:
            written.clear()
        path, (keyword, wants, _) = written_path(root, steps), rule
        subject = f"The name of {path}" if keyword == "propertyNames" else path or "The value"
        wanted = written[wants] = written.get(wants) or written_wants(wants)
        words = written[steps, rule] = path, f"{subject} {wanted}, but "
        return words

    def violations(value):
        try:
            faults = check(value)
        except RecursionError:
            faults = (((), TOO_DEEP_RULE, value),)
        finally:
            if memo:
                memo.clear()
        if not faults:
            return []
        is_alone, listed = len(faults) == 1, {}
        for steps, rule, actual in faults if is_alone else faults[:MAX_VIOLATIONS]:
            path, opening = written.get((steps, rule)) or path_and_opening(steps, rule)
            message = f"{opening}{rule[2](actual)}."
            violation = {"path": path, "keyword": rule[0], "message": message}
            if is_alone:
                return [violation]
            listed[message] = violation
        return [*listed.values()]

    return violations

def compile_schema(schema, *, formats=False, root=""):
    """Compile a schema into a function that lists a value's violations, 100 at most.

    `formats` turns on the `format` keyword, and `root` is the name that paths start with.
    Raises ValueError, naming the place, when the schema is wrong or cannot be checked.
    """
    return violation_lister(compile_whole(schema, formats), root)

# --- Turns whatever a specialist said into the contract.

def are_codes(names):
    """Whether these could be reasons or repairs, of this version of Hardwall or of another."""
    is_texts = isinstance(names, list) and all(isinstance(name, str) for name in names)
    return is_texts and all(name.isascii() and name.isidentifier() for name in names)

def is_violation(found):
    has_keys = isinstance(found, dict) and sorted(found) == ["keyword", "message", "path"]
    return has_keys and all(isinstance(text, str) for text in found.values())

def is_our_refusal(report):
    raw, violations = report["raw"], report["violations"]
    is_raw = isinstance(raw, str) and len(raw) <= MAX_RAW_CHARACTERS
    is_listed = isinstance(violations, list) and all(map(is_violation, violations))
    return report["ok"] is False and is_raw and is_listed and are_codes([report["reason"]])

def contract_report(earlier, status, repairs):
    """An earlier node's refusal stays one, and its repairs stay listed. Its success is not used."""
    if earlier is None:
        return {"ok": True, "repairs": sorted(repairs)}
    given = earlier if isinstance(earlier, dict) else {}
    notes = {key: given[key] for key in ("text", "replayed") if isinstance(given.get(key), str)}
    keys = sorted(given.keys() - notes.keys())
    is_refusal = keys == ["ok", "raw", "reason", "violations"] and is_our_refusal(given)
    if is_refusal and status in TERMINAL_STATUSES:
        return dict(given)
    is_ours = keys == ["ok", "repairs"] and given["ok"] is True and are_codes(given["repairs"])
    listed = given["repairs"] if is_ours else ["forged_report"]
    return {"ok": True, "repairs": sorted({*repairs, *listed})} | notes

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
    first, repairs, read = answers[0], reading["repairs"], reading["target"]["read"]
    rivals = answers[1:] and [answer for answer in answers if not same_json(answer, first)]
    for key in first:
        if key not in KNOWN_KEYS and key in WRAPPER_KEYS:
            rivals += answers_beside(first[key], reading, key == "output")
    try:
        contract = shape_contract(first, repairs, read)
        if rivals and not all(same_json(shape_contract(it, {}, read), contract) for it in rivals):
            raise ValueError("conflicting")
    except ValueError as refusal:
        raise (ValueError("conflicting") if rivals else refusal) from None
    if contract["status"] == "resolved":
        is_record = reading["kept"] and next(iter(first)).startswith(("id", "key", "ticket"))
        if is_record and "missing" not in first:
            raise ValueError("not_the_answer")  # A record that the model looked up looks like this.
        doubt = max([doubt_about(*at, True) for at in reading["sides"]]) if reading["sides"] else ""
        if doubt := envelope_fault({"error": first["error"]})[0] if first.get("error") else doubt:
            raise ValueError(doubt)
    if len(answers) > 1:
        repairs["repeated_answer"] = True
    report = contract_report(first.get("hardwall"), contract["status"], repairs)
    return contract | {"hardwall": with_text(report, reading)}

def refused_contract(report, language):
    said = REFUSALS_BY_LANGUAGE[language]
    contract = {"status": "needs_human", "summary": said[report["reason"]] + said["ending"]}
    return contract | {"data": {}, "missing": [], "hardwall": report}

def contract_reader(language, read=read_value, find=read_answers, settle=the_one_contract):
    """A function that turns a reply into the contract."""
    check_language(language)
    target = {
        "kind_of": contract_kind,
        "is_complete": has_every_field,
        "clues": ("status", *STATUSES),
        "as_wording": lambda *_: [],
        "read": read,
    }

    def normalize_reply(reply):
        reading = new_reading(target)
        try:
            return settle(find(reply, reading), reading)
        except ValueError as refusal:
            return refused_contract(refusal_report(refusal, reply, reading), language)

    return normalize_reply

def normalizer(data_schema=None, *, language="en", formats=False, read=read_value, find=read_answers):
    """A `contract_reader` that also checks the data of a resolved reply against a schema."""
    if data_schema is None:
        return contract_reader(language, read, find)
    check_data = compile_schema(data_schema, formats=formats, root="data")

    def with_valid_data(answers, reading):
        contract = the_one_contract(answers, reading)
        if contract["status"] == "resolved" and (violations := check_data(contract["data"])):
            raise ValueError("invalid_data", *violations)
        return contract

    return contract_reader(language, read, find, with_valid_data)

helper = normalizer(sendable(chosen_schema(DATA_SCHEMA, DATA_EXAMPLE)), language=LANGUAGE, formats=CHECK_FORMATS)
handle = lambda fields: helper(reply_in(fields, REPLY_FIELD))
return for_each(_items, handle)
