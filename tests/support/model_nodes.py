"""Canvases with the nodes, other than agents, that call a model."""

from tests.support.lint_canvas import AI, BASE, Canvas, team

MODEL = "ai_languageModel"
# By kind: the newest version, and the format in which it speaks to the scripted model.
VENDORS = {
    "anthropic": (1, "anthropic"),
    "googleGemini": (1, "gemini"),
    "ollama": (1, "ollama"),
    "openAi": (1.8, "openai"),
}


def with_model(canvas, name):
    canvas.wire(canvas.add(f"{name} Model", AI + "lmChatOpenAi", 1.2), name, MODEL)
    return name


def alone(kind, parameters, version):
    canvas = Canvas()
    with_model(canvas, canvas.step("Step", kind, canvas.chat(), parameters, version))
    return canvas


def guardrails():
    check = {"value": {"threshold": 0.7, "prompt": "Is it bad?"}}
    custom = [{"name": name, "threshold": 0.7, "prompt": "Is it bad?"} for name in "ab"]
    checks = dict.fromkeys(("jailbreak", "nsfw", "topicalAlignment"), check)
    checks |= {"custom": {"guardrail": custom}, "keywords": "forbidden"}
    return alone(AI + "guardrails", {"text": "Hello", "guardrails": checks}, 2)


def evaluation():
    parameters = {"operation": "setMetrics", "expectedAnswer": "A", "actualAnswer": "B"}
    return alone(BASE + "evaluation", parameters, 4.8)


def chain_with_fallback():
    canvas = alone(AI + "chainLlm", {}, 1.7)
    canvas.fallback("Step")
    return canvas


def agent_with_fallback(generation):
    canvas = team(boss=3, generation=generation)
    canvas.tool("Sum", "Boss")
    canvas.fallback("Boss")
    return canvas


def message(name, **options):
    model = {"__rl": True, "mode": "id", "value": name}
    messages = {"values": [{"content": "Hello", "role": "user"}]}
    return {"modelId": model, "messages": messages, "options": options}


def provider_as_tool(generation):
    canvas = team(boss=3, generation=generation)
    canvas.tool("Provider", "Boss", AI + "anthropicTool", message("Provider"))
    return canvas


def provider_with_specialist(kind):
    model = "models/Provider" if kind == "googleGemini" else "Provider"
    canvas, parameters = Canvas(generation=2), message(model, maxToolsIterations=3)
    canvas.step("Provider", AI + kind, canvas.chat(), parameters, VENDORS[kind][0])
    canvas.tool("Sum", canvas.specialist("S1", "Provider", 2))
    return canvas


def retrieval(*kinds):
    """A question to twelve stored documents, through these retrievers from the outermost in."""
    canvas = Canvas()
    key = {"memoryKey": "documents"}
    code = "return [...Array(12).keys()].map(n => ({json: {text: `Fact ${n}`}}));"
    facts = canvas.step("Facts", "code", canvas.chat(), {"jsCode": code}, 2)
    saving = {**key, "mode": "insert", "clearStore": True}
    save = canvas.step("Save", AI + "vectorStoreInMemory", facts, saving, 1.1)
    canvas.wire(canvas.add("Loader", AI + "documentDefaultDataLoader", 1.1), save, "ai_document")
    question = {"promptType": "define", "text": "Which?"}
    user = canvas.step("Step", AI + "chainRetrievalQa", save, question, 1.6, executeOnce=True)
    for kind in *kinds, "VectorStore":
        with_model(canvas, user)
        user = canvas.wire(canvas.add(kind, f"{AI}retriever{kind}"), user, "ai_retriever")
    store = canvas.add("Store", AI + "vectorStoreInMemory", 1.1, {**key, "mode": "retrieve"})
    canvas.wire(store, user, "ai_vectorStore")
    canvas.add("Embeddings", AI + "embeddingsOpenAi", 1.2)
    for holder in save, store:
        canvas.wire("Embeddings", holder, "ai_embedding")
    return canvas
