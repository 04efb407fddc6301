"""iCalendar: a table of events, with a row for each time that one takes place."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import islice
from typing import Any

import recurring_ical_events
from icalendar import Calendar

from workers.documents.fields import Fields, as_words, joined, table_of, without_markup
from workers.documents.markup import Block, Converted, Text, Unreadable, html_of

MAX_REPEATS = 1000
_KINDS = {"VEVENT": "Event", "VTODO": "Task", "VJOURNAL": "Entry"}  # each heads the column of titles
_ALWAYS = ("Start", "End", "Location", "Description")
_NAMES = {"URL": "URL", "UID": "ID", "GEO": "Coordinates", "ATTENDEE": "Attendees"}
# Times are read apart, and the rest is bookkeeping for calendar programs.
_LEFT_OUT = frozenset(
    "DTSTART DTEND DURATION RRULE RDATE EXDATE EXRULE RECURRENCE-ID DTSTAMP SEQUENCE TRANSP".split()  # noqa: SIM905
)


def read_calendar(text: str) -> Converted:
    lines = (line.rstrip() for line in re.split(r"[\r\n]+", text.strip()))
    try:
        calendars: list[Any] = Calendar.from_ical("\r\n".join(lines).encode(), multiple=True)
    except ValueError as error:
        raise Unreadable(f"it is not valid iCalendar: {error}") from None
    if not calendars:
        raise Unreadable("it is not valid iCalendar: it does not end in END:VCALENDAR")
    blocks: list[Block] = []
    problems: defaultdict[str, list[str]] = defaultdict(list)
    for calendar in calendars:
        if name := calendar.get("X-WR-CALNAME") or calendar.get("NAME"):
            blocks.append(Text(str(name), "", "h1"))
        for kind, noun in _KINDS.items():
            records = [
                each for series in _series(calendar, kind) for each in _records(series, kind, problems)
            ]
            blocks += table_of(records, always=(noun, *_ALWAYS))
    warnings = (f"{problem}: {joined(titles[:5])}" for problem, titles in problems.items())
    return Converted(html_of(blocks), tuple(warnings))


def _series(calendar: Any, kind: str) -> Iterator[Any]:
    """For each event, a calendar that holds only it and the changes to its repeats."""
    by_id: defaultdict[object, list[Any]] = defaultdict(list)
    for event in calendar.walk(kind):
        by_id[str(event["UID"]) if "UID" in event else id(event)].append(event)
    for events in by_id.values():
        # Some programs give all their events one UID.
        for group in [events] if any("RECURRENCE-ID" in each for each in events) else zip(events):
            series = Calendar()
            series.subcomponents += group
            if zone := calendar.get("X-WR-TIMEZONE"):
                series["X-WR-TIMEZONE"] = zone
            yield series


def _records(series: Any, kind: str, problems: defaultdict[str, list[str]]) -> Iterator[Fields]:
    events = series.subcomponents
    title = str(events[0].get("SUMMARY", "one with no title"))
    rules = [rule for event in events for rule in _each(event.get("RRULE"))]
    has_end = any("DTEND" in event or "DURATION" in event for event in events)
    if any(event.errors for event in events):
        problems["events with a line that cannot be read"].append(title)
        rules = []
    elif all("DTSTART" in event for event in events):
        is_endless = any("COUNT" not in rule and "UNTIL" not in rule for rule in rules)
        limit = len(events) if is_endless else MAX_REPEATS
        try:
            # In order from the first, since a window around today would read differently tomorrow.
            events = _times(series, kind, limit + 1, repeats=bool(rules) or "RDATE" in events[0])
        except (ValueError, KeyError):
            problems["events whose repeats or time zone cannot be worked out"].append(title)
        if is_endless:
            problems["events that repeat without end are given only on their first date"].append(title)
            events = events[:1]
        elif len(events) > limit:
            problems[f"events are given on only their first {MAX_REPEATS:,} dates"].append(title)
            events = events[:limit]
    repeats = joined(rule.to_ical().decode() for rule in rules)
    for event in events:
        values = _when(event, has_end) | _fields(event, kind) | {"Repeats": repeats}
        yield Fields(f"uid={event['UID']}" if "UID" in event else "", values)


def _times(series: Any, kind: str, limit: int, *, repeats: bool) -> list[Any]:
    if not repeats and "X-WR-TIMEZONE" not in series:
        return list(series.subcomponents)
    return list(islice(recurring_ical_events.of(series, components=[kind]).all(), limit))


def _when(event: Any, has_end: bool) -> dict[str, str]:
    start, end, length = (_time(event, name) for name in ("DTSTART", "DTEND", "DURATION"))
    if not isinstance(start, date):
        return {}
    if end is None and isinstance(length, timedelta):
        end = start + length
    if not isinstance(start, datetime):
        # The file gives the day after the last.
        last = max(end - timedelta(days=1), start) if type(end) is date else start
        return {"Start": _shown(start), "End": _shown(last)}
    times = {"Start": _shown(start), "Start time": f"{start:%H:%M}", "Time zone": str(start.tzinfo or "")}
    if has_end and isinstance(end, datetime):
        times |= {"End": _shown(end), "End time": f"{end:%H:%M}"}
    return times


def _time(event: Any, name: str) -> Any:
    return None if name in dict(event.errors) else getattr(event.get(name), "dt", None)


def _shown(time: date) -> str:
    """On the clock of its own time zone."""
    return f"{time:%Y-%m-%d %H:%M}" if isinstance(time, datetime) else time.isoformat()


def _fields(event: Any, kind: str) -> dict[str, str]:
    names = _NAMES | {"SUMMARY": _KINDS[kind]}
    left_out = _LEFT_OUT.union(dict(event.errors))
    return {
        names.get(name) or as_words(name.removeprefix("X-")).capitalize(): joined(map(_text, _each(value)))
        for name, value in event.items()
        if name not in left_out
    }


def _text(value: Any) -> str:
    if hasattr(value, "cats"):
        return joined(map(str, value.cats))
    if hasattr(value, "latitude"):
        return f"{value.latitude}, {value.longitude}"
    if isinstance(getattr(value, "dt", None), date):
        return _shown(value.dt)
    if isinstance(value, str):
        name = getattr(value, "params", {}).get("CN")
        return str(name) if name else without_markup(value.removeprefix("mailto:"))
    return str(int(value)) if isinstance(value, int) else ""


def _each(value: Any) -> list[Any]:
    """A property that is given more than once comes as a list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
