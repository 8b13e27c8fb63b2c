"""Edits to what a position takes at all: its types, its listed values and its variants."""

from collections.abc import Iterator

from toolcrib.basics.json_values import Json, Pointer
from toolcrib.compat.explain.edits import Edit, about, pointer_of
from toolcrib.compat.explain.sites import Site
from toolcrib.compat.explain.variants import tag_of
from toolcrib.compat.explain.wording import undeclared, values_changed
from toolcrib.compat.logic import kinds
from toolcrib.compat.question import Question
from toolcrib.compat.structure.shapes import Shape, Subschemas


def range_edits(question: Question, site: Site) -> Iterator[Edit]:
    terms = question.terms
    olds, news = question.shapes.of(site.old), question.shapes.of(site.new)
    before, after = _kinds(olds), _kinds(news)
    unlisted = _kinds([shape for shape in olds + news if not shape.outline.scalars])
    retyped = before != after and (not before & after or bool((before ^ after) & unlisted))
    if retyped:
        pointers = [_locate(p, shapes, "type", "anyOf", "oneOf") for p, shapes in ((site.old, olds), (site.new, news))]
        rule, text = _type_change(site, before, after)
        lost, gained = terms.kinds(before & ~after), terms.kinds(after & ~before)
        yield Edit(site, rule, text, pointers[0], pointers[1], lost, gained)
    shared = before & after if retyped else kinds.EVERY
    if any(shape.outline.scalars for shape in olds) and any(shape.outline.scalars for shape in news):
        pointers = [_locate(p, shapes, "enum", "const") for p, shapes in ((site.old, olds), (site.new, news))]
        if values := _listed_only_in(question, olds, site.new, shared):
            message = about(site, values_changed(values, "removed"))
            yield Edit(site, "enum-value-removed", message, pointers[0], pointers[1], lost=terms.values(values))
        if values := _listed_only_in(question, news, site.old, shared):
            message = about(site, values_changed(values, "added"))
            yield Edit(site, "enum-value-added", message, pointers[0], pointers[1], gained=terms.values(values))
    paired = {shape for pair in site.pairs for shape in (pair.old, pair.new)}
    for shape in olds + news:
        if shape not in paired and shape.term.may & shared and not shape.outline.scalars:
            pointer = shape.branch.pointer if shape.branch else shape.always[0].pointer
            tag, number = tag_of(shape, olds + news), (olds if shape in olds else news).index(shape) + 1
            name = f"the variant {tag.phrase} {tag.value}" if tag else f"alternative {number}"
            if shape in olds:
                yield Edit(site, "variant-removed", about(site, f"{name} was removed"), pointer, None, lost=shape.term)
            else:
                yield Edit(site, "variant-added", about(site, f"{name} was added"), None, pointer, gained=shape.term)


def _kinds(shapes: list[Shape]) -> int:
    return kinds.union(shape.term.may for shape in shapes)


def _type_change(site: Site, before: int, after: int) -> tuple[str, str]:
    if not before or not after:
        state = "now allowed" if after else "no longer allowed"
        if site.ways_in and site.ways_in[0][1].label == "*":
            text = about(site.ways_in[0][0].site, undeclared(allowed=bool(after)))
            return "object-opened" if after else "object-closed", text
        whole = "some values are now allowed, where none were" if after else "no value is allowed any more"
        return "type-changed", about(site, state if site.path else whole)
    if before ^ after == kinds.NULL:
        return "type-changed", about(site, "may now be null" if after & kinds.NULL else "may no longer be null")
    old, new = ("any" if each == kinds.EVERY else " or ".join(kinds.names(each)) for each in (before, after))
    return "type-changed", about(site, f"type changed from {old} to {new}")


def _listed_only_in(question: Question, shapes: list[Shape], other: Subschemas, shared: int) -> list[Json]:
    theirs = question.shapes.term(other.always)
    listed = {each: shape for shape in shapes for each in shape.outline.scalars or ()}
    fits = question.search.fits
    return [v for (kind, v), shape in listed.items() if kind & shared and not fits(theirs, v) and fits(shape.term, v)]


def _locate(place: Subschemas, shapes: list[Shape], *keywords: str) -> Pointer | None:
    found = ((*node.pointer, keyword) for shape in shapes for node, keyword in shape.having(*keywords))
    return next(found, pointer_of(place))
