"""Ranked search. The site's assets/search.js scores the same terms in the same way."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from toolcrib.compat.schema.walk import subschemas
from toolcrib.model.catalog import Inventory
from toolcrib.model.entities import Tool
from toolcrib.model.layout import version_id
from toolcrib.queries.tools import title_of

_WORD = re.compile(r"[^\W_]+")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class SearchFields(NamedTuple):
    """A tool's words by where they occur. Each field has a space before and after every word."""

    name: str
    title: str
    tags: str
    server: str
    parameters: str
    description: str


WEIGHTS = (12, 8, 8, 4, 3, 2)  # of the SearchFields, in order
_WHOLE_NAME = 100  # shared among the words of a name, so that a short name beats a long one that contains it


class Match(NamedTuple):
    tool: Tool
    score: int
    fields: tuple[str, ...]  # where the words were found


def terms_of(catalog: Inventory, tool: Tool) -> SearchFields:
    schema = catalog.version(version_id(tool.tool_id, tool.current_version)).input_schema
    parameters = [name for _, subschema in subschemas(schema) for name in subschema.get("properties", ())]
    server = f"{tool.server_id} {catalog.server(tool.server_id).name}"
    texts = (tool.name, title_of(tool), " ".join(tool.tags), server, " ".join(parameters), tool.description)
    return SearchFields(*map(_field, texts))


def search(catalog: Inventory, query: str, tools: Iterable[Tool]) -> list[Match]:
    """The tools that have the most of the query's words, best first."""
    words = _words(_CAMEL_CASE_BOUNDARY.sub(" ", query))
    most = 1
    matches: list[Match] = []
    for tool in tools:
        terms = terms_of(catalog, tool)
        scores = [[_word_score(word, field) for field in terms] for word in words]
        found = sum(map(any, scores))
        if found > most:
            most, matches = found, []
        if found == most:
            score = sum(points * weight for row in scores for points, weight in zip(row, WEIGHTS, strict=True))
            score += (
                _WHOLE_NAME * sum(row[0] > 2 for row in scores) // max(1, len(terms.name.partition("|")[0].split()))
            )
            fields = tuple(
                field for index, field in enumerate(SearchFields._fields) if any(row[index] for row in scores)
            )
            matches.append(Match(tool, score, fields))
    return sorted(matches, key=lambda match: -match.score)


def _field(text: str) -> str:
    """Index a text's words. `listIssues` is two, but `GitHub` must match whole too, so whole forms follow a bar."""
    split = text if text.islower() else _CAMEL_CASE_BOUNDARY.sub(" ", text)
    words = _words(split)
    joined = sorted(set(_words(text)).difference(words)) if split != text else []
    return f" {' '.join([*words, '|', *joined] if joined else words)} "


def _words(text: str) -> list[str]:
    """Split text into distinct words, in lower case and without accents."""
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFKD", text) if unicodedata.category(char)[0] != "M")
    return list(dict.fromkeys(_WORD.findall(text.lower())))


def _word_score(word: str, field: str) -> int:
    """5 for the word itself, 4 for its plural or singular, 2 for a word's start, 1 for a part of one."""
    if f" {word} " in field:
        return 5
    other_numbers = (f"{word}s", f"{word}es", f"{word[:-1]}ies" if word.endswith("y") else word, *_singulars(word))
    if any(f" {other} " in field for other in other_numbers):
        return 4
    if f" {word}" in field:
        return 2
    # Chinese and Japanese put no spaces between words.
    return int(word in field and (len(word) > 2 or not word.isascii()))


def _singulars(word: str) -> list[str]:
    endings = (("s", ""), ("es", ""), ("ies", "y"))
    return [word.removesuffix(plural) + singular for plural, singular in endings if word[3:] and word.endswith(plural)]
