"""The dates of one column, as days since 1970."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta

from simcore.engine.cancellation import cancellable
from simcore.model.datasets import days_of

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = "|".join(_MONTHS)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.]+(Z|[+-][\d:]+)?)?", re.ASCII)
_TIME = r"(?:,?[ t](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?)?"
_ZONE = r"(?: (?:gmt|utc)(?:[+-][\d:]+)?)?"  # as a web form adds it. The clock time counts, as it is written.
_FORMS = [
    re.compile(form + _TIME + _ZONE, re.ASCII)
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>1[6-9]\d\d|20\d\d)(?:-(?=\d\d)|m)(?P<month>\d\d?)",  # 2021-2 may be a term
        r"(?P<year>\d{4})[- ]?q(?P<quarter>[1-4])",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4}|\d\d)",
        r"(?P<one>\d\d?)[-/](?P<other>\d\d?)[-/](?P<year>\d{4}|\d\d)",
        rf"(?P<day>\d\d?)[- ]?(?P<month>{_MONTH})[a-z]*[- ]?(?P<year>\d{{4}}|\d\d)",
        rf"(?P<month>{_MONTH})[a-z]*\.?[- ](?:(?P<day>\d\d?),? )?(?P<year>\d{{4}})",
    )
]


def _parts(text: str) -> dict[str, str] | None:
    match = next(filter(None, (form.fullmatch(text.lower()) for form in _FORMS)), None)
    return match and {key: value for key, value in match.groupdict().items() if value}


def looks_like_date(text: str) -> bool:
    return len(text) < 40 and bool(_ISO.fullmatch(text) or _parts(text))


def _days(text: str, day_first: bool) -> float:
    """Raises ValueError."""
    if _ISO.fullmatch(text):
        return days_of(datetime.fromisoformat(text))
    if not (parts := _parts(text)):
        raise ValueError
    if "one" in parts:
        parts["day"], parts["month"] = (parts["one"], parts["other"])[:: 1 if day_first else -1]
    year, month = int(parts["year"]), parts.get("month") or str(3 * int(parts["quarter"]) - 2)
    if len(parts["year"]) == 2:  # as spreadsheets take it
        year += 2000 if year < 30 else 1900
    hour = int(parts.get("hour", 0))
    hour = hour % 12 + 12 * (parts["half"] == "pm") if "half" in parts else hour
    moment = datetime(
        year,
        int(month) if month.isdigit() else _MONTHS.index(month) + 1,
        int(parts.get("day", 1)),
        hour,
        int(parts.get("minute", 0)),
    )
    return days_of(moment + timedelta(seconds=float(parts.get("second", 0))))


def read_dates(texts: Collection[str], day_first: bool) -> dict[str, float] | str:
    """The days of each, or the first text that is no date this way."""
    found = {}
    for text in cancellable(texts):
        try:
            found[text] = _days(text, day_first)
        except (ValueError, OverflowError):
            return text
    return found
