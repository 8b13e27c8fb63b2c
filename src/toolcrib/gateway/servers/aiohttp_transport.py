"""An httpx transport on aiohttp, whose parser is in C. With httpx's own, HTTP is nearly half the cost of a call."""

import asyncio
import os
import ssl
from collections.abc import AsyncIterator
from functools import lru_cache
from typing import Any

import aiohttp
import anyio
import httpx2
from yarl import URL

_MAX_HEADER_BYTES = 64 * 1024
_CLOSE_SECONDS = 1.0


class AiohttpTransport(httpx2.AsyncBaseTransport):
    """Only carries bytes: redirects, cookies, authentication and decoding stay with httpx. It uses no proxy.

    aiohttp sends a request again only if its method is idempotent, which a POST never is.
    """

    def __init__(self, tls: ssl.SSLContext, keepalive_seconds: float) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=tls, limit=0, keepalive_timeout=keepalive_seconds, use_dns_cache=False),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            response_class=_Response,
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
        )

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        url = request.url
        try:
            response = await self._session.request(
                request.method,
                _address(url.scheme, url.netloc, url.raw_path),
                headers=[(name.decode(), os.fsdecode(value)) for name, value in request.headers.raw],
                data=await request.aread() or None,
                allow_redirects=False,
            )
        except aiohttp.ClientConnectorError as error:
            raise httpx2.ConnectError("could not connect") from error.__cause__ or error
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise httpx2.RemoteProtocolError("no valid response") from error
        assert isinstance(response, _Response)
        version = b"HTTP/1.1" if response.version == aiohttp.HttpVersion11 else b"HTTP/1.0"
        extensions = {"http_version": version, "network_stream": _Socket(response.transport)}
        return httpx2.Response(
            response.status, headers=response.raw_headers, stream=_Body(response), extensions=extensions
        )

    async def aclose(self) -> None:
        with anyio.move_on_after(_CLOSE_SECONDS, shield=True):
            await self._session.close()


@lru_cache(maxsize=1024)
def _address(scheme: str, netloc: bytes, raw_path: bytes) -> URL:
    return URL(f"{scheme}://{netloc.decode()}{raw_path.decode()}", encoded=True)


class _Response(aiohttp.ClientResponse):
    """Remembers its socket, which aiohttp forgets as soon as the body has arrived."""

    transport: asyncio.Transport | None = None

    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        self.transport = connection.transport
        return await super().start(connection)


class _Socket:
    """As much of httpx's `network_stream` as tells whether an idle connection has ended."""

    def __init__(self, transport: asyncio.Transport | None) -> None:
        self._transport = transport

    def get_extra_info(self, name: str) -> Any:
        return (self._transport is None or self._transport.is_closing()) if name == "is_readable" else None


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self

    async def __anext__(self) -> bytes:
        try:
            chunk = await self._response.content.readany()
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            raise httpx2.ReadError("the response was cut short") from error
        if not chunk:
            raise StopAsyncIteration
        return chunk

    async def aclose(self) -> None:
        # A whole body has given its socket back already. Closing any other is how a server learns of a cancellation.
        self._response.close()
