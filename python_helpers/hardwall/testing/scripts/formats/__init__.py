"""The providers' formats that the scripted model speaks, one a file."""

from hardwall.testing.scripts.formats.anthropic import Anthropic
from hardwall.testing.scripts.formats.base import Format
from hardwall.testing.scripts.formats.gemini import Gemini
from hardwall.testing.scripts.formats.ollama import Ollama
from hardwall.testing.scripts.formats.openai import OpenAi
from hardwall.testing.scripts.formats.responses import Responses

FORMATS: dict[str, Format] = {
    "openai": OpenAi(),
    "responses": Responses(),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
    "ollama": Ollama(),
}
