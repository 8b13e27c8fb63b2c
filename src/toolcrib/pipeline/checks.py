"""Which rules each command runs, and by whose policy."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from toolcrib.changes.delta import Delta
from toolcrib.model.file_models import FileModel, Policy
from toolcrib.model.findings import Finding, has_errors
from toolcrib.model.snapshot import Entry, Snapshot
from toolcrib.pipeline.positions import add_positions
from toolcrib.rules import policy as policies
from toolcrib.rules.advice.lints import excess_tools, in_use, lint
from toolcrib.rules.advice.numbering import check_versions
from toolcrib.rules.consistency.bindings import check_bindings
from toolcrib.rules.consistency.endpoints import check_endpoints
from toolcrib.rules.consistency.examples import check_examples
from toolcrib.rules.consistency.references import check_references
from toolcrib.rules.history.consumers import check_consumers
from toolcrib.rules.history.frozen import check_frozen
from toolcrib.rules.history.withdrawals import check_withdrawals
from toolcrib.source.limits import MAX_FINDINGS, too_many_findings
from toolcrib.source.loading.loader import Loaded


@dataclass(frozen=True, slots=True)
class Outcome:
    findings: tuple[Finding, ...]  # settled, placed and sorted
    head: Snapshot
    delta: Delta | None = None  # from `check`, unless its baseline is empty

    @property
    def failed(self) -> bool:
        return has_errors(self.findings)


def validate(head: Loaded) -> Outcome:
    return finalize_findings(head, _collected(_consistency(head.snapshot), _advice(head.snapshot)))


def check_buildable(head: Loaded, with_advice: bool = False) -> Outcome:
    """Whether a catalog can be made. Lints and version numbers never stop that, so they are only warnings."""
    advice = _advice(head.snapshot) if with_advice else ()
    return finalize_findings(head, _collected(_consistency(head.snapshot), (replace(f, advisory=True) for f in advice)))


def check(head: Loaded, base: Loaded | None) -> Outcome:
    if base is None:
        return validate(head)
    delta = Delta(base.snapshot, head.snapshot)
    new_policy = head.snapshot.settings.data.policy
    # A base whose policy cannot be read is judged by the defaults, never by the change itself.
    policy = base.snapshot.settings.data.policy
    findings = _collected(_consistency(head.snapshot), _history(delta, policy), _new_lints(delta))
    if policies.has_new_waivers(delta):
        findings += _collected(policies.check_new_waivers(delta, findings + _collected(_advice(head.snapshot))))
    settled = _settle(head, findings, policy, base.snapshot)

    if head.snapshot.settings.is_valid("policy") and (edits := policies.policy_edits(policy, new_policy)):
        later = findings + _collected(_history(delta, new_policy), _advice(head.snapshot))
        settled = _preview_new_policy(settled, _settle(head, later, new_policy, base.snapshot))
        hint = "this change is judged by the old policy, and those after it by the new"
        notice = head.snapshot.settings.finding(
            "policy-changed", ("policy",), "the policy changed", hint, notes=tuple(edits)
        )
        settled += policies.apply_policy([notice], policy)
    return Outcome(add_positions(settled, head.tree, base.tree), head.snapshot, delta)


def finalize_findings(head: Loaded, findings: Iterable[Finding]) -> Outcome:
    """The loader's findings and these, by the registry's own policy and waivers."""
    settled = _settle(head, findings, head.snapshot.settings.data.policy, None)
    return Outcome(add_positions(settled, head.tree), head.snapshot)


def _collected(*streams: Iterable[Finding]) -> list[Finding]:
    """Rules are lazy, so a file that is made of faults is refused before they have all been explained."""
    found: list[Finding] = []
    counts: Counter[str] = Counter()
    for finding in chain(*streams):
        counts[finding.path] += 1
        if counts[finding.path] > MAX_FINDINGS:
            return [*found, too_many_findings(finding.subject, finding.path)]
        found.append(finding)
    return found


def _consistency(snapshot: Snapshot) -> Iterator[Finding]:
    for rule in (check_references, check_endpoints, check_bindings, check_examples, policies.check_policy):
        yield from rule(snapshot)


def _advice(snapshot: Snapshot) -> Iterator[Finding]:
    yield from check_versions(snapshot, snapshot.settings.data.policy.strict)
    yield from lint(snapshot, in_use(snapshot))


def _history(delta: Delta, policy: Policy) -> Iterator[Finding]:
    yield from check_versions(delta.head, policy.strict, delta)
    yield from check_frozen(delta, policy.strict)
    yield from check_consumers(delta, policy.strict)
    yield from check_withdrawals(delta)


def _new_lints(delta: Delta) -> Iterator[Finding]:
    """One that the base had too is only a warning, or it could block an emergency edit to the same file."""
    earlier: dict[str, Entry[FileModel] | None] = {}
    for entry in delta.head.entries():
        before = delta.entry_before(entry)
        renamed = before and before.place != entry.place and entry.place.kind in ("server", "tool")
        if renamed or delta.touches(entry):
            earlier[entry.path] = before
    if delta.changed_access or len(delta.tools_before) < len(delta.head.tools):
        # It is grants, not a binding's own file, that usually take it past its limit.
        for binding_id, binding in delta.head.bindings.items():
            was = delta.base.bindings.get(binding_id)
            if was and (excess := excess_tools(delta.head, binding)) and excess > excess_tools(delta.base, was):
                earlier[binding.path] = was
    findings = _collected(lint(delta.head, lambda entry: entry.path in earlier))
    paths = {before.path for finding in findings if (before := earlier.get(finding.path))}
    known = {_identity(f) for f in _collected(lint(delta.base, lambda entry: entry.path in paths))} if paths else set()
    return (replace(finding, advisory=True) if _identity(finding) in known else finding for finding in findings)


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.rule, finding.subject, finding.pointer, finding.full_message


def _preview_new_policy(settled: list[Finding], under_new_policy: list[Finding]) -> list[Finding]:
    found = {_identity(finding): finding for finding in settled}
    for finding in under_new_policy:
        now = found.get(_identity(finding))
        if finding.severity == "error" and (now is None or now.severity == "warning"):
            notes = (*finding.notes, "the policy that this change brings makes this an error")
            found[_identity(finding)] = replace(finding, severity="warning", notes=notes)
    return list(found.values())


def _settle(head: Loaded, findings: Iterable[Finding], policy: Policy, base: Snapshot | None) -> list[Finding]:
    if newer := [finding for finding in head.findings if finding.rule == "newer-format"]:
        return newer
    # Where the loader found a fault, a rule has only seen a stand-in.
    broken = {entry.path: entry for entry in head.snapshot.entries() if entry.faults}
    real = [f for f in findings if f.path not in broken or not broken[f.path].is_faulty(f.pointer)]
    settled = policies.apply_waivers(policies.apply_policy([*head.findings, *real], policy), head.snapshot, base)
    standing = {(finding.rule, finding.subject) for finding in settled if finding.severity == "error"}
    return [finding for finding in settled if finding.follows not in standing]
