import json

import pytest

from workers.extract.document import Document
from workers.extract.embedded import parse_json
from workers.extract.paging import next_pages

API = "https://birds.test/api"


@pytest.mark.parametrize(
    ("asked", "facts", "following"),
    [
        ("", {"next": "/api?p=2"}, "?p=2"),
        ("", {"_links": {"next": {"href": f"{API}?p=2"}}}, "?p=2"),
        ("?page=2", {"next": None}, None),
        ("?page=1&q=a%20b", {}, "?q=a%20b&page=2"),
        ("?page=3", {"meta": {"total_pages": 3}}, None),
        ("?page=0", {"has_more": False}, None),
        ("?offset=0&limit=2", {"total": 5}, "?limit=2&offset=2"),
        ("?offset=4", {"total": 6}, None),
        ("?page=1&cursor=a", {"next_cursor": "b"}, "?page=1&cursor=b"),
        ("/page-2.json", {}, "/page-3.json"),
        ("", {"next_cursor": "a+b="}, "?cursor=a%2Bb%3D"),
        ("?after=x", {"pageInfo": {"startCursor": "x", "endCursor": "y"}}, "?after=y"),
        ("", {"nextPageToken": "t"}, "?pageToken=t"),
        ("", {"page": 1, "total": 9}, "?page=2"),
        ("", {"skip": 0, "total": 9}, "?skip=2"),
        ("", {"page": 1, "total": 2}, None),
        ("", {"token": "abc"}, None),
        ("", {}, None),
    ],
)
def test_a_json_list_goes_on_as_its_reply_or_address_says(asked, facts, following):
    data = parse_json(json.dumps({"items": [{"name": "Wren"}, {"name": "Robin"}], **facts}))
    found = next_pages(Document(API + asked, "", data=data))
    assert [page.url for page in found] == ([API + following] if following else [])


def test_an_empty_reply_is_the_last():
    assert next_pages(Document(f"{API}?page=9", "", data={"items": []})) == []
