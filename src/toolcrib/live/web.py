"""The SDK's two HTTP transports, over a client that counts what it reads and explains what goes wrong."""

import os
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from ipaddress import ip_address
from typing import Any

import anyio
import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from toolcrib.live.answers import Failure
from toolcrib.live.attempt import Attempt
from toolcrib.model.entities import MCPServer
from toolcrib.model.errors import ToolcribError

_CLOSE_TIMEOUT = 1.0  # seconds for ending a session, which the answer does not depend on
_CHECK_ADDRESS = "check its `url` and `transport`"


@cache
def tls_context() -> ssl.SSLContext:
    """The shared TLS context. Creating one takes longer than a quick server takes to answer."""
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        message = f"cannot read the certificate authorities: {error.strerror}"
        raise ToolcribError(message, "correct SSL_CERT_FILE, or unset it") from None


@asynccontextmanager
async def web_transport(server: MCPServer, attempt: Attempt) -> AsyncIterator[Any]:
    client = _Client(server, attempt)
    if server.transport == "sse":
        async with sse_client(
            server.url, httpx_client_factory=lambda *_, **__: client, max_sse_event_size=None
        ) as pair:
            yield pair
    else:
        async with client, streamable_http_client(server.url, http_client=client, max_sse_event_size=None) as pair:
            yield pair


class ServerClient(httpx2.AsyncClient):
    """An HTTP client for one server, with its headers. Raises Failure if its URL or the proxy cannot be used."""

    def __init__(self, server: MCPServer, **options: Any) -> None:
        headers = [(name.encode(), os.fsencode(value)) for name, value in server.headers.items()]
        direct = _is_loopback(_host_of(server.url))
        try:
            super().__init__(
                headers=headers, verify=tls_context(), timeout=None, trust_env=not direct, max_redirects=5, **options
            )
        except (ImportError, ValueError, httpx2.InvalidURL):
            hint = "give HTTPS_PROXY, HTTP_PROXY and ALL_PROXY an http:// address, and check NO_PROXY"
            raise Failure("cannot be asked through the proxy that the environment names", hint) from None


class _Client(ServerClient):
    def __init__(self, server: MCPServer, attempt: Attempt) -> None:
        super().__init__(server)
        self._attempt, self._is_sse = attempt, server.transport == "sse"

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        attempt = self._attempt
        if request.method == "DELETE":
            with anyio.fail_after(_CLOSE_TIMEOUT):
                return _counted(await super().send(request, **options), attempt)
        if request.method == "GET" and not self._is_sse and "last-event-id" not in request.headers:
            # The stream for a server's own messages is optional, and nothing here would read it.
            return httpx2.Response(405, request=request)
        attempt.probable_error = None
        try:
            response = await super().send(request, **options)
        except httpx2.RequestError as error:
            attempt.worth_retrying = not isinstance(error, httpx2.ConnectError | httpx2.ProxyError)
            attempt.abort(network_failure(error, attempt))
            raise
        attempt.probable_error = response_failure(response, attempt, self._is_sse)
        if attempt.probable_error and self._is_sse and not response.has_redirect_location:
            attempt.abort(attempt.probable_error)
        elif self._is_sse and request.method == "GET" and response.is_success:
            # Until the first message is posted. The SDK ignores an address elsewhere, and waits on.
            attempt.probable_error = Failure(
                "opened an event stream, but named no address on its own host", _CHECK_ADDRESS
            )
        return _counted(response, attempt)


class _CountedBody(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response, attempt: Attempt) -> None:
        self._response, self._attempt = response, attempt

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._response.aiter_bytes():
            await self._attempt.count_received(chunk)
            yield chunk

    async def aclose(self) -> None:
        await self._response.aclose()


def _counted(response: httpx2.Response, attempt: Attempt) -> httpx2.Response:
    """The same response, decompressed here so that the limit is on what reaches memory."""
    headers = [(name, value) for name, value in response.headers.raw if name.lower() != b"content-encoding"]
    body = _CountedBody(response, attempt)
    counted = httpx2.Response(response.status_code, headers=headers, stream=body, request=response.request)
    counted.next_request = response.next_request
    return counted


def _host_of(url: str) -> str:
    with suppress(httpx2.InvalidURL, ValueError):
        parsed = httpx2.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 2**16:
            return parsed.host
    raise Failure("has a `url` that is not an http or https address", "check it, and any variable that fills it")


def _is_loopback(host: str) -> bool:
    """Whether the host is this machine. Such servers bypass the proxy, which would see their headers in vain."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def response_failure(response: httpx2.Response, attempt: Attempt, is_sse: bool) -> Failure | None:
    status = f"HTTP {response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}".strip()
    if response.next_request:
        # The SDK follows a redirect only within the origin, so that headers never reach another party.
        here, there = response.request.url, response.next_request.url
        hint = "if the server has moved, put its new address in `url`"
        if there.netloc != here.netloc:
            host = attempt.mask.quote(there.netloc.decode(errors="replace"))
            return Failure(f"redirects to another host ({host}), which is never followed", hint)
        return Failure(f"answered with a redirect that cannot be followed ({status})", hint)
    if response.status_code in (401, 403):
        return Failure(f"refused access ({status})", "check its `headers`, and the variables that fill them")
    if not response.is_success:
        hint = "look at the server's log" if response.is_server_error else _CHECK_ADDRESS
        return Failure(f"answered with {status}", hint)
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    expected = ("text/event-stream",) if is_sse else ("text/event-stream", "application/json")
    is_receipt = response.status_code == 202 or (is_sse and response.request.method == "POST")
    if kind not in expected and not is_receipt:
        return Failure(
            f"answered with {attempt.mask.quote(kind) or 'no content type'}, which is not MCP", _CHECK_ADDRESS
        )
    return None


def network_failure(error: httpx2.RequestError, attempt: Attempt) -> Failure:
    """Describe a network error. The library's message is not used: it may hold the URL or a proxy's password."""
    if isinstance(error, httpx2.ProxyError):
        return Failure("could not be reached through the proxy", "check HTTPS_PROXY and NO_PROXY")
    cause: BaseException | None = error
    reason = ""
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            message = f"has a certificate that is not trusted: {attempt.mask.quote(cause.verify_message)}"
            return Failure(message, "if a private authority signed it, name that authority's file in SSL_CERT_FILE")
        if isinstance(cause, ssl.SSLError) and isinstance(error, httpx2.ConnectError):
            return Failure("did not complete a TLS handshake", "check that its `url` should start with https")
        if isinstance(cause, socket.gaierror):
            return Failure("has a host name that cannot be resolved", "check its `url`, and this machine's network")
        if isinstance(cause, OSError) and cause.errno:
            reason = f": {os.strerror(cause.errno).lower()}"
        cause = cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause.__cause__ or cause.__context__
    if isinstance(error, httpx2.ConnectError):
        return Failure(f"could not be reached{reason}", "check that it is running, its `url`, and any proxy on the way")
    return Failure("closed the connection without an HTTP answer", _CHECK_ADDRESS)
