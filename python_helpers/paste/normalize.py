# Hardwall 0.2.0 normalize, for a Python Code node set to Run Once for All Items.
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

def refuse_data_schema(data_schema):
    if data_schema is not None:
        advice = "Paste python_helpers/paste/full/normalize.py in its place"
        raise ValueError(f"This short snippet cannot check a DATA_SCHEMA. {advice}.")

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

refuse_data_schema(DATA_SCHEMA)
helper = contract_reader(LANGUAGE)
handle = lambda fields: helper(reply_in(fields, REPLY_FIELD))
return for_each(_items, handle)
