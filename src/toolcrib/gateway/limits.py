"""The gateway's fixed limits. Each is stated in docs/gateway.md."""

MAX_REQUEST_BYTES = 4 * 2**20
MAX_RESULT_BYTES = 16 * 2**20

MAX_SESSIONS = 2_000  # for each team, and as many streams of notifications
MAX_PROCESSES = 8  # for one team on one stdio server
IDLE_SECONDS = 30 * 60  # after which a client's session, or a connection to a server, is closed

ANSWER_SECONDS = 10 * 60  # for a person to answer a server's question
MAX_QUESTION_ROUNDS = 16

PAGE_BYTES = 512 * 2**10  # of `tools/list`: the SDK's client refuses an event over 1 MiB
MAX_SEARCH_RESULTS = 50
