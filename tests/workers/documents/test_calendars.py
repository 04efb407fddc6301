from datetime import date

import pytest

from orchestrator.verify.run import verify
from tests.running import assert_gives, job_of, run
from tests.workers.documents.reading import opened, records
from workers.page import FetchFailed


def calendar(*events, head=""):
    body = "".join(f"BEGIN:VEVENT\n{event}\nEND:VEVENT\n" for event in events)
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{head}{body}END:VCALENDAR\n".replace("\n", "\r\n").encode()


def read(*events, **more):
    return opened(calendar(*events, **more), "feed", "text/html")


def test_a_calendar_gives_its_events_and_verifies(tmp_path):
    (file := tmp_path / "club.ics").write_bytes(
        calendar(
            "UID:1\nSUMMARY:Regatta\nDTSTART;VALUE=DATE:20260704\nDTEND;VALUE=DATE:20260706\n"
            "LOCATION:The bay",
            "UID:2\nSUMMARY:Knots\\, bends and hitc\n hes: a first lesson\nLOCATION:Loft\\; upstairs\n"
            "DTSTART;TZID=America/New_York:20260710T223000\nDURATION:PT1H\n"
            "BEGIN:VALARM\nSUMMARY:Wake up\nTRIGGER:-PT5M\nEND:VALARM",
            "UID:3\nSUMMARY:Laying up\nDTSTART;VALUE=DATE:20261017\nLOCATION:Slipway",
        )
    )
    job = job_of("The club's events", str(file), "title", "start:date", "end:date", "venue")

    assert_gives(
        run(job, tmp_path / "out"),
        [
            ("Regatta", date(2026, 7, 4), date(2026, 7, 5), "The bay"),
            ("Knots, bends and hitches: a first lesson", *[date(2026, 7, 10)] * 2, "Loft; upstairs"),
            ("Laying up", date(2026, 10, 17), date(2026, 10, 17), "Slipway"),
        ],
    )
    assert not verify(tmp_path / "out").problems


def test_a_series_has_a_row_for_each_date_with_its_exceptions():
    document = read(
        "UID:1\nSUMMARY:Race\nDTSTART;TZID=Europe/London:20260318T180000\nRRULE:FREQ=WEEKLY;COUNT=4\n"
        "EXDATE;TZID=Europe/London:20260325T180000",
        "UID:1\nSUMMARY:Final\nRECURRENCE-ID;TZID=Europe/London:20260408T180000\n"
        "DTSTART;TZID=Europe/London:20260409T170000",
    )

    assert [(row["Event"], row["Start"]) for row in records(document)] == [
        ("Race", "2026-03-18 18:00"),
        ("Race", "2026-04-01 18:00"),
        ("Final", "2026-04-09 17:00"),
    ]
    assert not document.warnings


def test_an_endless_series_is_given_once_with_a_warning():
    document = read("SUMMARY:Swim\nDTSTART:20260101T090000\nRRULE:FREQ=DAILY")

    assert [(row["Start"], row["Repeats"]) for row in records(document)] == [
        ("2026-01-01 09:00", "FREQ=DAILY")
    ]
    assert "without end" in document.warnings[0]


def test_times_are_on_the_calendars_own_clock():
    event = (
        "SUMMARY:Talk\nDTSTART:20260302T020000Z\nCATEGORIES:Club,Social\nPRIORITY:2\nGEO:56.4;-5.5\n"
        'ORGANIZER;CN="Roe, Ann":mailto:ann@club.example\nATTENDEE:mailto:bo@club.example\nX-COST:5'
    )

    assert records(read(event, head="X-WR-TIMEZONE:America/Chicago\n")) == [
        {
            "Event": "Talk",
            "Start": "2026-03-01 20:00",
            "Start time": "20:00",
            "Time zone": "America/Chicago",
            "Categories": "Club, Social",
            "Priority": "2",
            "Coordinates": "56.4, -5.5",
            "Organizer": "Roe, Ann",
            "Attendees": "bo@club.example",
            "Cost": "5",
        }
    ]


@pytest.mark.parametrize("ending", [b"\n", b"\r", b" \r\n"])
def test_untidy_lines_are_read(ending):
    body = calendar("SUMMARY:Fête\nDTSTART:20260101T090000Z").replace(b"\r\n", ending)

    (row,) = records(opened(body.replace(b"\xc3", b"\xc3\r\n "), "a.ics"))

    assert (row["Event"], row["Start"]) == ("Fête", "2026-01-01 09:00")


def test_damage_is_named():
    document = read("SUMMARY:Talk\nDTSTART:soon", "SUMMARY:Swim\nDTSTART:20260101")

    assert [row.get("Start") for row in records(document)] == [None, "2026-01-01"]
    assert document.warnings == ["events with a line that cannot be read: Talk"]
    with pytest.raises(FetchFailed, match="not valid iCalendar"):
        opened(calendar("SUMMARY:Talk")[:-20], "a.ics")
