"""Each `catalog.json`. An entity is encoded once, however many catalogs hold it."""

from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel

from toolcrib.basics.json_values import canonical
from toolcrib.changes.compile import with_digest
from toolcrib.model.catalog import Catalog
from toolcrib.publish.encoding import File, array_of_lines, object_of_lines, one_line
from toolcrib.publish.team_views import TeamViews


class _Texts(NamedTuple):
    line: str
    canonical: str
    entity: BaseModel  # kept alive, so that no other object can take its `id`


class Encoder:
    """Entities hold dicts and have no hash, so they are remembered by identity."""

    def __init__(self) -> None:
        self._known: dict[int, _Texts] = {}

    def line(self, entity: BaseModel) -> str:
        return (self._known.get(id(entity)) or self._learn(entity)).line

    def canonical(self, entity: BaseModel) -> str:
        return (self._known.get(id(entity)) or self._learn(entity)).canonical

    def forget(self) -> None:
        self._known.clear()

    def _learn(self, entity: BaseModel) -> _Texts:
        data = entity.model_dump(mode="json")
        return self._known.setdefault(id(entity), _Texts(one_line(data), canonical(data), entity))


def catalog_files(catalog: Catalog, encoder: Encoder) -> Iterator[File]:
    yield "catalog.json", _pieces(catalog, encoder)
    views = TeamViews(catalog)
    for team in catalog.teams:
        view = with_digest(views.of(team.team_id), encoder.canonical)
        yield f"teams/{team.team_id}/catalog.json", _pieces(view, encoder)
    encoder.forget()


def _pieces(catalog: Catalog, encoder: Encoder) -> Iterator[str]:
    return object_of_lines(
        (key, array_of_lines(map(encoder.line, value), "  ") if isinstance(value, tuple) else [one_line(value)])
        for key, value in catalog
    )
