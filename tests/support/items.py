"""Items that the end-to-end tests give to the snippets and to the nodes."""

import base64

CONTRACT = {"status": "resolved", "summary": "Señal 😀", "data": {}, "missing": []}
FENCED = '```json\n{"status": "resolved", "summary": "Señal 😀", "data": {}, "missing": []}\n```'


def with_file(fields, text):
    file = {"data": base64.b64encode(text.encode()).decode(), "mimeType": "text/plain"}
    return {"json": fields, "binary": {"file": file}}
