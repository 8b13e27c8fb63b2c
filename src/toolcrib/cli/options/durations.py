"""Lengths of time on the command line."""

import re
from datetime import timedelta

import click

from toolcrib.basics.text import quoted

_UNITS = {
    **dict.fromkeys(("ms", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
    **dict.fromkeys(("w", "week", "weeks"), 7 * 86_400),
}
_PART = r"([0-9]*\.?[0-9]+) *([a-z]+) *"
_LONGEST = 36_500 * 86_400


class Duration(click.ParamType[timedelta]):
    """Such as `90s`, `24h`, `1h30m` or `7 days`. A number alone is refused unless it has an obvious unit."""

    name = "duration"

    def __init__(self, bare_unit: str = "") -> None:
        self._bare_unit = bare_unit

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> timedelta:
        if isinstance(value, timedelta):
            return value
        typed = str(value).strip()
        if re.search(r"[0-9] *M\b", typed):
            self.fail(f"{quoted(typed)} could be minutes or months: write min, or a number of days", param, ctx)
        text = typed.lower() + (self._bare_unit if re.fullmatch(r"[0-9.]+", typed) else "")
        parts = re.findall(_PART, text) if len(text) < 64 and not re.sub(_PART, "", text) else []
        if not parts or any(unit not in _UNITS for _, unit in parts):
            self.fail(f"{quoted(typed)} is not a length of time: write it like 30s, 15m, 24h or 7d", param, ctx)
        seconds = sum(float(number) * _UNITS[unit] for number, unit in parts)
        if not 0.001 <= seconds <= _LONGEST:
            self.fail(f"{quoted(typed)} is not between a millisecond and 100 years", param, ctx)
        return timedelta(seconds=seconds)
