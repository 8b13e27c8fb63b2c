"""The policy and the waivers: what they may say, and what they make of findings."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from toolcrib.basics.text import did_you_mean, shorten
from toolcrib.changes.delta import Delta
from toolcrib.model.fields import RuleLevel
from toolcrib.model.file_models import Policy, Waiver
from toolcrib.model.findings import Finding
from toolcrib.model.snapshot import Snapshot
from toolcrib.rules.table import RULES, Rule

_ALL_RULES = "`toolcrib explain` lists the rules"


def level_of(rule: Rule, policy: Policy) -> RuleLevel:
    wanted = policy.rules.get(rule.id, rule.default)
    return wanted if _may_be(rule, wanted) else rule.default


def _may_be(rule: Rule, level: RuleLevel) -> bool:
    return rule.can_be_raised if level == "error" else rule.can_be_lowered


def waivers_of(snapshot: Snapshot) -> dict[int, Waiver]:
    """The rows that are whole, by their position in the file."""
    entry = snapshot.waivers
    if entry is None:
        return {}
    broken = {fault[1] for fault in entry.faults if len(fault) > 1}
    return {index: waiver for index, waiver in enumerate(entry.data.waivers) if index not in broken}


def check_policy(snapshot: Snapshot) -> Iterator[Finding]:
    settings = snapshot.settings
    for rule_id, level in settings.data.policy.rules.items():
        at, rule = ("policy", "rules", rule_id), RULES.get(rule_id)
        if rule is None:
            hint = did_you_mean(rule_id, RULES, _ALL_RULES)
            yield settings.finding("invalid-policy", at, f"there is no rule `{shorten(rule_id)}`", hint, on_key=True)
        elif not _may_be(rule, level):
            why = "it would block an emergency" if level == "error" else "no registry is sound without it"
            yield settings.finding(
                "invalid-policy", at, f"{rule_id} cannot be set to {level}: {why}", "remove this line"
            )
    if snapshot.waivers:
        for index, waiver in enumerate(snapshot.waivers.data.waivers):
            at_rule, rule = ("waivers", index, "rule"), RULES.get(waiver.rule)
            if rule is None:
                message, hint = (
                    f"there is no rule `{shorten(waiver.rule)}`",
                    did_you_mean(waiver.rule, RULES, _ALL_RULES),
                )
                yield snapshot.waivers.finding("invalid-waiver", at_rule, message, hint)
            elif not rule.can_be_waived:
                message = f"{rule.id} cannot be waived: the registry is inconsistent while it fails"
                yield snapshot.waivers.finding(
                    "invalid-waiver", at_rule, message, "mend the fault, and remove this waiver"
                )


def apply_policy(findings: Iterable[Finding], policy: Policy) -> list[Finding]:
    return [
        replace(finding, severity="warning" if finding.advisory or level == "warning" else "error")
        for finding in findings
        if (level := level_of(RULES[finding.rule], policy)) != "off"
    ]


def apply_waivers(findings: Iterable[Finding], head: Snapshot, base: Snapshot | None) -> list[Finding]:
    earlier = {_row(waiver) for waiver in waivers_of(base).values()} if base else set()
    # Of two waivers for one finding, the new one counts.
    rows = sorted(waivers_of(head).values(), key=lambda waiver: _row(waiver) not in earlier)
    waivers = {(waiver.rule, waiver.subject): waiver for waiver in rows}
    settled = []
    for finding in findings:
        rule, waiver = RULES[finding.rule], waivers.get((finding.rule, finding.subject))
        if waiver and rule.kind in ("history", "notice") and _row(waiver) in earlier:
            note = "its waiver is from an earlier change, and counts again only if this change edits the reason"
            finding = replace(finding, notes=(*finding.notes, note))
        elif waiver and rule.can_be_waived:
            finding = replace(finding, severity="waived", waiver_reason=waiver.reason)
        settled.append(finding)
    return settled


def check_new_waivers(delta: Delta, findings: Iterable[Finding]) -> Iterator[Finding]:
    """`findings` are all that the head has, touched by the change or not."""
    earlier = {_row(waiver) for waiver in waivers_of(delta.base).values()}
    subjects: dict[str, list[str]] = {}
    for finding in findings:
        subjects.setdefault(finding.rule, []).append(finding.subject)
    for index, waiver in waivers_of(delta.head).items():
        rule, found = RULES.get(waiver.rule), subjects.get(waiver.rule, [])
        judged_here = rule and rule.can_be_waived and rule.kind != "server"
        if delta.head.waivers and judged_here and _row(waiver) not in earlier and waiver.subject not in found:
            message = f"nothing breaks {waiver.rule} on `{shorten(waiver.subject)}`"
            hint = did_you_mean(waiver.subject, found, "remove the waiver, or copy the finding's subject exactly")
            yield delta.head.waivers.finding("waiver-unused", ("waivers", index, "subject"), message, hint)


def has_new_waivers(delta: Delta) -> bool:
    return delta.head.waivers is not None and delta.touches(delta.head.waivers)


def policy_edits(old: Policy, new: Policy) -> list[str]:
    edits = [f"strict: {old.strict} to {new.strict}".lower()] if old.strict != new.strict else []
    levels = ((rule.id, level_of(rule, old), level_of(rule, new)) for rule in RULES.values())
    return edits + [f"{rule_id}: {was} to {now}" for rule_id, was, now in levels if was != now]


def _row(waiver: Waiver) -> tuple[str, str, str]:
    return waiver.rule, waiver.subject, waiver.reason.strip()
