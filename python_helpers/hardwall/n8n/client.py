"""A client for n8n's public REST API, which reads the answers within the limits."""

import json
import os
import re
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import count, islice
from typing import Any
from urllib.parse import quote, urlsplit

import requests

from hardwall.files import limits
from hardwall.files.json_stream import StreamValue, values_in
from hardwall.n8n import Json

_TIMEOUT_SECONDS = 60
_CONNECT_SECONDS = 10
_RATE_LIMIT_RETRIES = 5
_SERVER_ERROR_RETRIES = 2
_LONGEST_PAUSE_SECONDS = 60
_CHUNK_BYTES = 1 << 16
# n8n may be served under a path, so a word that could be part of one must be the whole page.
_PAGE_OF_N8N = re.compile(
    r"/(api/v1|home|projects|workflows?|settings|executions?|credentials|variables|instance-ai"
    r"|shared/(workflows|credentials|executions)|(templates|collections)/\d+)(/.*)?$"
    r"|/(templates|insights(/\w+)?|assistant|reviews|resource-center|sign(in|out|up)|setup)/?$"
)
# The API refuses the other keys of an exported workflow, such as `id` and `active`.
_WRITABLE_KEYS = ("name", "nodes", "connections", "settings")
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

    @property
    def is_for_a_newer_node(self) -> bool:
        """This error is all that n8n 1 and early 2 say of a node version that they lack."""
        return "undefined (reading 'execute')" in str(self)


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


def workflow_id_in(url: str) -> str | None:
    """The workflow that an editor URL shows, if it shows one."""
    match = re.search(r"/workflow/([^/]+)", urlsplit(url.strip()).path)
    return match[1] if match else None


class Client:
    """The API of the n8n at `url`, such as `http://localhost:5678`."""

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
        # A damaged key is refused here, because requests would quote it in its error.
        if not (api_key.isascii() and api_key.isprintable() and api_key == api_key.strip()):
            raise ApiError("The API key holds a stray space, line break or accent. Copy it again.")
        self.api_key = api_key

    def create_credential(self, name: str, kind: str, data: Json) -> str:
        """The id of a new credential."""
        body = {"name": name, "type": kind, "data": data}
        return str(self._request("POST", "credentials", json=body)["id"])

    def delete_credential(self, credential_id: str) -> None:
        self._request("DELETE", "credentials", credential_id)

    def create_workflow(self, workflow: Json) -> str:
        """The id that n8n gives to a new, unpublished copy of `workflow`."""
        body = {key: workflow.get(key, {}) for key in _WRITABLE_KEYS}
        return str(self._request("POST", "workflows", json=body)["id"])

    def update_workflow(self, workflow_id: str, workflow: Json) -> Json:
        """The workflow as n8n stored it. One that is published is published again."""
        body = {key: workflow.get(key, {}) for key in _WRITABLE_KEYS}
        # n8n refuses an update that drops a node which one of its stored groups still lists.
        body |= {"nodeGroups": groups} if (groups := workflow.get("nodeGroups")) else {}
        return self._request("PUT", "workflows", workflow_id, json=body)

    def publish(self, workflow_id: str, version_id: str | None = None) -> bool:
        """By default the newest version. False for a sub-workflow in n8n 1, which needs none."""
        body = {"versionId": version_id} if version_id else {}
        try:
            self._request("POST", "workflows", workflow_id, "publish", json=body)
        except ApiError as error:
            if error.status not in (404, 405):
                raise
            return self._activate(workflow_id, body)
        return True

    def _activate(self, workflow_id: str, body: Json) -> bool:
        """The only way to publish in n8n 1 and early 2, and a deprecated one since."""
        try:
            self._request("POST", "workflows", workflow_id, "activate", json=body)
        except ApiError as error:
            if "has no node to start the workflow" not in str(error):
                raise
            return False
        return True

    def workflow(self, workflow_id: str) -> Json:
        return self._request("GET", "workflows", workflow_id)

    def workflows(self, *, page_size: int = 100, skip: Skip | None = None) -> Iterator[Json]:
        """Every workflow that the key may read, fetched a page at a time."""
        return self.pages("workflows", {"excludePinnedData": "true", "limit": page_size}, skip)

    def execution(self, execution_id: str) -> Json:
        """One execution with its data."""
        query = {"includeData": "true"}
        return self._whole(self._request("GET", "executions", execution_id, params=query))

    def _whole(self, execution: Json) -> Json:
        """n8n leaves out data of over 100 MB unless asked in a way that an older one refuses."""
        if not execution.get("dataTooLargeToDisplay"):
            return execution
        query = {"includeData": "true", "ignoreDataSizeLimit": "true"}
        try:
            return self._request("GET", "executions", str(execution["id"]), params=query)
        except ApiError as error:
            if not error.is_absent:
                raise
            return execution

    def executions(
        self, workflow_id: str | None = None, *, page_size: int = 20, skip: Skip | None = None
    ) -> Iterator[Json]:
        """Executions with their data, newest first, fetched a page at a time."""
        query = {"workflowId": workflow_id, "includeData": "true", "limit": page_size}
        for execution in self.pages("executions", query, skip):
            try:
                yield self._whole(execution)
            except UnreadableAnswerError as error:
                if skip is None:
                    raise
                skip(str(error).removesuffix("."))

    def running_executions(self) -> list[str]:
        """The ids of the executions under way, which `executions` leaves out."""
        return [str(each["id"]) for each in self.pages("executions", {"status": "running"})]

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
        for retry in count():
            # requests would carry the key's header along a redirect to any other host.
            response = self._session.request(
                method,
                url,
                headers={"X-N8N-API-KEY": self.api_key},
                timeout=(min(_CONNECT_SECONDS, self._timeout), self._timeout),
                allow_redirects=False,
                stream=True,
                **options,
            )
            if retry >= _retries(method, response.status_code):
                break
            response.close()
            asked = response.headers.get("Retry-After", "")
            time.sleep(min(int(asked) if asked.isdecimal() else 2**retry, _LONGEST_PAUSE_SECONDS))
        if (status := response.status_code) < 300:
            return response
        with response:
            body = b"".join(islice(response.iter_content(_CHUNK_BYTES), 16))
        if response.is_redirect:
            detail = f"It redirects to {response.headers['Location']}. Use that address."
        else:
            detail = _explanation(status, body.decode(errors="replace"))
        # A proxy's error page may quote the request's headers.
        detail = detail.replace(self.api_key, "***") if self.api_key else detail
        raise ApiError(f"{method} {url} gave HTTP {status}. {detail[:500]}", status)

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


def _retries(method: str, status: int) -> int:
    """Only a GET is repeated after a server's error, since any other may have been carried out."""
    if status == 429:
        return _RATE_LIMIT_RETRIES
    return _SERVER_ERROR_RETRIES if method == "GET" and status >= 500 else 0


def _explanation(status: int, body: str) -> str:
    if status == 403:
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return f"{_ADVICE[status]} n8n says: {json.loads(body)['message']}"
    return _ADVICE.get(status, body)


def connect(url: str) -> Client:
    """A client with the key in the environment."""
    if not (key := os.environ.get("N8N_API_KEY", "").strip()):
        raise ValueError("Set N8N_API_KEY to a key from Settings > n8n API.")
    return Client(url, key)
