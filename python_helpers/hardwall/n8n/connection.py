"""Sends requests to n8n's public REST API, and reads the answers within the limits."""

import re
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any
from urllib.parse import quote, urlsplit

import requests

from hardwall.files import limits
from hardwall.files.json_stream import StreamValue, values_in
from hardwall.n8n import Json

_TIMEOUT_SECONDS = 60
_CONNECT_SECONDS = 10
_RATE_LIMIT_RETRIES = 5
_LONGEST_PAUSE_SECONDS = 60
_CHUNK_BYTES = 1 << 16
_PAGE_OF_N8N = re.compile(r"/(api/v1|home|projects|workflow|workflows)(/.*)?$")
_ADVICE = {
    401: "n8n does not accept the API key. Create one under Settings > n8n API.",
    403: "The API key lacks the scope for this, or its owner may not see it.",
    404: "Check the id, that the URL is n8n's own, and that its public API is on.",
    429: "It is still limiting requests after several pauses. Try again later.",
}


class ApiError(OSError):
    """n8n could not be reached, or refused a request. The message never holds the API key."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_absent(self) -> bool:
        """Whether what was asked for does not exist, as far as this key can see."""
        return self.status in (400, 403, 404)


class UnreadableAnswerError(ApiError):
    """One workflow or execution is too large, or broken. Others can still be fetched."""


Skip = Callable[[str], object]
"""Takes the reason why an entry of a listing is left out. Without one, that is an `ApiError`."""


def instance_url(url: str) -> str:
    """The address of the n8n, given that of its API or of any page of its editor."""
    parts = urlsplit(url.strip())
    if "@" in url:
        raise ApiError("Leave the user and password out of the URL. n8n takes an API key.")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ApiError(f"{url!r} is not a URL. Write it like http://localhost:5678.")
    return f"{parts.scheme}://{parts.netloc}{_PAGE_OF_N8N.sub('', parts.path).rstrip('/')}"


class Connection:
    def __init__(
        self,
        url: str,
        api_key: str,
        session: requests.Session | None = None,
        *,
        timeout: float = _TIMEOUT_SECONDS,
    ) -> None:
        self.url = instance_url(url)
        self._timeout = timeout
        self._session = session or requests.Session()
        # requests quotes a header that it cannot send in its error message.
        if not (api_key.isascii() and api_key.isprintable() and api_key == api_key.strip()):
            raise ApiError("The API key holds a stray space, line break or accent. Copy it again.")
        self.api_key = api_key

    def pages(self, resource: str, query: Json, skip: Skip | None = None) -> Iterator[Json]:
        cursors = set()
        while cursor := (yield from self._page(resource, query, skip)):
            if cursor in cursors:
                raise self._not_a_listing(resource)
            cursors.add(cursor)
            query = {**query, "cursor": cursor}

    def _page(self, resource: str, query: Json, skip: Skip | None) -> Generator[Json, None, str]:
        """Yields the entries as they arrive, and returns the cursor of the next page."""
        cursor, key, last_id = None, None, None
        for part in self._answer("GET", [resource], {"params": query}):
            value = part.value
            if part.fault:
                place = f"after id {last_id}" if last_id else "at the start of a page"
                reason = f"in its list of {resource}, {place}, {part.fault}"
                if skip is None:
                    raise UnreadableAnswerError(f"Cannot read {self.url}: {reason}.")
                skip(reason)
                continue
            if part.depth == 1:
                cursor, key = value if key == "nextCursor" else cursor, value
                continue
            if part.depth:
                entries = [value]
            elif isinstance(value, dict) and isinstance(value.get("data"), list):
                entries, cursor = value["data"], value.get("nextCursor")
            else:
                raise self._not_a_listing(resource)
            for entry in entries:
                if isinstance(entry, dict):
                    last_id = entry.get("id")
                    yield entry
        return str(cursor or "")

    def _not_a_listing(self, resource: str) -> ApiError:
        return ApiError(f"{self.url} does not list its {resource} as n8n does.")

    def _request(self, method: str, *path: str, **options: Any) -> Json:
        with closing(self._answer(method, path, options)) as values:
            part = next(values)
        if part.fault:
            raise UnreadableAnswerError(f"Cannot read {self._address(path)}: {part.fault}.")
        if part.depth or not isinstance(part.value, dict):
            raise self._not_json(path)
        return part.value

    def _answer(
        self, method: str, path: Sequence[str], options: Json
    ) -> Generator[StreamValue, None, None]:
        """At least one part. The answer is streamed, since a page can hold gigabytes."""
        limit = limits.EXECUTION if path[0] == "executions" else limits.WORKFLOW
        url = self._address(path)
        with self._failures_explained(method, url), self._accepted(method, url, options) as answer:
            values = values_in(answer.iter_content(_CHUNK_BYTES), limit)
            if (first := next(values, None)) is None or first.is_note:
                raise self._not_json(path)
            yield first
            yield from values

    def _address(self, path: Sequence[str]) -> str:
        return "/".join([self.url, "api/v1", *(quote(part, safe="") for part in path)])

    def _not_json(self, path: Sequence[str]) -> ApiError:
        url = self._address(path)
        return ApiError(f"{url} did not answer with JSON. Is {self.url} the address of an n8n?")

    def _accepted(self, method: str, url: str, options: Json) -> requests.Response:
        response = self._send(method, url, options)
        for retry in range(_RATE_LIMIT_RETRIES):
            if response.status_code != 429:
                break
            response.close()
            asked = response.headers.get("Retry-After", "")
            time.sleep(min(int(asked) if asked.isdecimal() else 2**retry, _LONGEST_PAUSE_SECONDS))
            response = self._send(method, url, options)
        if (status := response.status_code) < 300:
            return response
        with response:
            body = b"".join(islice(response.iter_content(_CHUNK_BYTES), 16))
        if response.is_redirect:
            detail = f"It redirects to {response.headers['Location']}. Use that address."
        else:
            detail = _ADVICE.get(status, body.decode(errors="replace"))
        # A proxy's error page may quote the request's headers.
        detail = detail.replace(self.api_key, "***") if self.api_key else detail
        raise ApiError(f"{method} {url} gave HTTP {status}. {detail[:500]}", status)

    def _send(self, method: str, url: str, options: Json) -> requests.Response:
        # requests would carry the key's header along a redirect to any other host.
        return self._session.request(
            method,
            url,
            headers={"X-N8N-API-KEY": self.api_key},
            timeout=(min(_CONNECT_SECONDS, self._timeout), self._timeout),
            allow_redirects=False,
            stream=True,
            **options,
        )

    @contextmanager
    def _failures_explained(self, method: str, url: str) -> Iterator[None]:
        try:
            yield
        except requests.Timeout as error:
            raise ApiError(f"{self.url} did not answer in time. Is n8n running there?") from error
        except requests.exceptions.SSLError as error:
            advice = "For a private certificate authority, set REQUESTS_CA_BUNDLE."
            raise ApiError(f"No secure connection to {self.url}: {error}. {advice}") from error
        except requests.ConnectionError as error:
            raise ApiError(f"Cannot connect to {self.url}. Is n8n running there?") from error
        except requests.RequestException as error:
            raise ApiError(f"{method} {url} failed: {error}") from error
