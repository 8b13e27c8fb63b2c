"""The result of asking a server for its tools."""

from dataclasses import dataclass
from datetime import datetime

from toolcrib.basics.json_values import Json
from toolcrib.model.errors import ToolcribError

MAX_BYTES = 32 * 1024 * 1024
MAX_PAGES = 1_000
FIX_THE_SERVER = "correct that in the server"


class Failure(ToolcribError):
    """Why a server gave no list. The message follows the server's id, as in "warehouse refused the connection"."""


@dataclass(frozen=True, slots=True)
class Answer:
    server_id: str
    asked_at: datetime
    tools: tuple[Json, ...] = ()  # as the server sent them, less any secret
    seconds: float | None = None  # None without a list
    failure: Failure | None = None
    connected: bool = False  # the MCP handshake succeeded, whatever happened next
    warnings: tuple[Failure, ...] = ()  # what the server does wrong, though it gave a list

    @property
    def problem(self) -> str | None:
        return f"{self.server_id} {self.failure.message}" if self.failure else None

    @property
    def warning_texts(self) -> list[str]:
        return [f"{self.server_id} {warning.message}; {warning.hint}" for warning in self.warnings]
