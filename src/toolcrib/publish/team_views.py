"""What one team may discover, and no trace of the rest."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from toolcrib.model.catalog import Catalog, discoverable
from toolcrib.model.entities import Entity, MCPServer, Team, TeamAccess, Tool, ToolVersion
from toolcrib.model.file_models import Deprecation
from toolcrib.model.layout import access_id, folder_of, version_id

E = TypeVar("E", bound=Entity)
Words = tuple[str, ...]

# What the registry's authors say about a thing. What a server itself offers its callers is never altered.
_REMARKS: dict[type[Entity], tuple[str, ...]] = {
    Team: ("contact",),
    MCPServer: ("description",),
    Tool: ("disabled_reason", "deprecated"),
    ToolVersion: ("status_reason", "notes"),
    TeamAccess: ("reason",),
}
_REASON_WITHHELD = "Ask its owner what to use instead."
# Ids are ASCII, and several scripts set no space beside one.
_WORD = re.compile(r"[a-z0-9]+|[^\W_a-z0-9]")


class TeamViews:
    """Views share their entities where they can, so that each is encoded only once."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._grants = {grant.access_id: grant for grant in catalog.access}
        self._mentions = _Mentions(catalog)
        self._at_stake: dict[int, list[tuple[str, set[str]]]] = {}
        self._copies: dict[tuple[int, frozenset[str]], Any] = {}

    def of(self, team_id: str) -> Catalog:
        """Without a digest. It has no bindings, no `x-` keys, and no grant but the team's own."""
        catalog = self._catalog
        tools = [catalog.tool(access.tool_id) for access in discoverable(catalog, team_id)]
        tool_ids = [tool.tool_id for tool in tools]
        hosts = {tool.server_id for tool in tools}
        servers = [server for server in catalog.servers if server.server_id in hosts or server.owner_team == team_id]
        team_ids = {team_id, *(server.owner_team for server in servers)}
        in_version_order = sorted(tool_ids, key=lambda tool_id: version_id(tool_id, ""))
        access_ids = sorted(access_id(tool_id, team_id) for tool_id in tool_ids)
        known = {*tool_ids, *(server.server_id for server in servers)}

        def shown(entities: Iterable[E]) -> tuple[E, ...]:
            return tuple(self._shown(entity, known) for entity in entities)

        return Catalog(
            format=catalog.format,
            name=catalog.name,
            digest="",
            namespace=catalog.namespace,
            strict=catalog.strict,
            teams=shown(map(catalog.team, sorted(team_ids))),
            servers=shown(servers),
            tools=shown(tools),
            versions=shown(version for tool_id in in_version_order for version in catalog.versions_of(tool_id)),
            access=shown(self._grants[key] for key in access_ids if key in self._grants),
        )

    def _shown(self, entity: E, known: set[str]) -> E:
        """The entity, less any field that names a tool or a server whose id is not `known`."""
        if id(entity) not in self._at_stake:
            self._at_stake[id(entity)] = list(self._named_by(entity))
        withheld = frozenset([field for field, ids in self._at_stake[id(entity)] if known.isdisjoint(ids)])
        if (id(entity), withheld) not in self._copies:
            self._copies[id(entity), withheld] = _without(entity, withheld)
        shown: E = self._copies[id(entity), withheld]
        return shown

    def _named_by(self, entity: Entity) -> Iterator[tuple[str, set[str]]]:
        """For each name in a field, the ids that it could stand for."""
        for field in _REMARKS.get(type(entity), ()):
            if not (remark := getattr(entity, field)):
                continue
            if field == "deprecated":
                if remark.replaced_by:
                    yield "deprecated", {remark.replaced_by}
                    yield "replaced_by", {remark.replaced_by}
                remark = remark.reason
            yield from ((field, ids) for ids in self._mentions.within(remark))


class _Mentions:
    """Finds tools and servers in prose, whatever the letter case and whatever stands between their words."""

    def __init__(self, catalog: Catalog) -> None:
        names = [(s.server_id, (s.server_id, s.name, s.url)) for s in catalog.servers]
        names += [(t.tool_id, (t.tool_id, t.name, folder_of(t.tool_id))) for t in catalog.tools]
        self._ids: dict[Words, set[str]] = {}
        self._lengths: dict[str, set[int]] = {}  # of the names that start with each word
        for own_id, spellings in names:
            for words in filter(None, map(_words, set(spellings))):
                self._ids.setdefault(words, set()).add(own_id)
                self._lengths.setdefault(words[0], set()).add(len(words))

    def within(self, text: str) -> Iterator[set[str]]:
        """A name that is only a part of a longer one does not count: `query` in `query-warehouse`."""
        words, covered = _words(text), 0
        for start, word in enumerate(words):
            for length in sorted(self._lengths.get(word, ()), reverse=True):
                if covered < start + length <= len(words) and (ids := self._ids.get(words[start : start + length])):
                    covered = start + length
                    yield ids


def _words(text: str) -> Words:
    return tuple(_WORD.findall(text.casefold()))


def _without(entity: E, withheld: frozenset[str]) -> E:
    deprecation = entity.deprecated if isinstance(entity, Tool) else None
    if not (withheld or entity.model_extra or (deprecation and deprecation.model_extra)):
        return entity
    fields = {
        field.alias or name: None if name in withheld else getattr(entity, name)
        for name, field in type(entity).model_fields.items()
    }
    if deprecation:
        fields["deprecated"] = Deprecation.model_construct(
            reason=_REASON_WITHHELD if "deprecated" in withheld else deprecation.reason,
            sunset=deprecation.sunset,
            replaced_by=None if "replaced_by" in withheld else deprecation.replaced_by,
        )
    return type(entity)(**fields)
