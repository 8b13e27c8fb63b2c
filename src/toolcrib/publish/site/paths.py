"""Where each page lives.

Pages named after an id have a folder of their kind to themselves, so no id can take another file's place. None is
under `teams/`, where a folder may be handed to a team and must show only what that team may discover.
"""


def server_page(server_id: str) -> str:
    return f"server/{server_id}.html"


def tool_page(tool_id: str) -> str:
    return f"tool/{tool_id}.html"


def team_page(team_id: str) -> str:
    return f"team/{team_id}.html"


def migration_anchor(tool_id: str, version: str) -> str:
    """The id of a migration's card, on its tool's page and on those of its teams."""
    return f"from-{tool_id}@{version}"


def access_page(number: int) -> str:
    return "access.html" if number == 1 else f"access/{number}.html"
