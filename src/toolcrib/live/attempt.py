"""One attempt at one server: what its transport and its conversation both need to know."""

from dataclasses import dataclass, field

import anyio

from toolcrib.live.answers import MAX_BYTES, Failure
from toolcrib.live.variables import Mask


@dataclass(slots=True)
class Line:
    """The SDK logs what goes wrong in a transport and waits on, so transports report here instead."""

    mask: Mask
    scope: anyio.CancelScope
    started: float = field(default_factory=anyio.current_time)
    greeted: bool = False
    received: int = 0
    failure: Failure | None = None  # why the line was cut
    probable_error: Failure | None = None  # the explanation, should the attempt fail without a better one
    worth_retrying: bool = False  # another protocol revision might fare better

    def cut(self, failure: Failure) -> None:
        self.failure = self.failure or failure
        self.scope.cancel()

    async def count(self, chunk: bytes) -> None:
        self.received += len(chunk)
        if self.received > MAX_BYTES:
            self.cut(Failure(f"sent more than the limit of {MAX_BYTES // 2**20} MiB", "make its tool list smaller"))
        # A server that never pauses must not keep the time limit, or the other servers, waiting.
        await anyio.lowlevel.checkpoint()
