from datetime import date

import pytest

from orchestrator.verify.run import verify
from tests.running import assert_gives, job_of, run
from tests.workers.documents.reading import opened, records
from workers.page import FetchFailed

PODCAST = """<?xml version="1.0" encoding="ISO-8859-1"?>
<?xml-stylesheet href="feed.xsl"?>
<rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd" xmlns:g="urn:shop"
  xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>Tide talk</title>
<item><title><![CDATA[Nets & pots]]></title><link>https://tide.example/1?a=1&amp;b=2</link>
  <pubDate>Mon, 02 Mar 2026 23:30:00 -0500</pubDate><dc:creator>Zoë Marsh</dc:creator>
  <category>Gear</category><category>Crab</category><itunes:duration>41:07</itunes:duration>
  <g:price currency="EUR">3.50</g:price><enclosure url="https://tide.example/1.mp3" type="audio/mpeg"/>
  <description><![CDATA[<p>Mending <b>by hand</b>.</p><script>x()</script>]]></description></item>
<item><title>Fog</title><description>&lt;i&gt;Thick&lt;/i&gt; &amp;amp; cold</description></item>
</channel></rss>""".encode("latin-1")
POSTS = [
    (title, f"https://tide.example/p/{day}", date(2026, 4, day), author)
    for day, (title, author) in enumerate(
        [("Spring tides", "Ann Roe"), ("A new slipway", "Bo Lind"), ("Eels return", "Cy Okoro"),
         ("Buoy 7 adrift", "Ann Roe"), ("Harbour dues", "Di Wren")], 11
    )
]  # fmt: skip


def atom(posts, following=""):
    entries = "".join(
        f'<entry><title>{title}</title><link rel="edit" href="/edit"/><link href="{link}"/><id>urn:{day}</id>'
        f"<published>{day}T22:00:00-07:00</published><updated>2026-05-01T00:00:00Z</updated>"
        f"<author><name>{author}</name></author></entry>"
        for title, link, day, author in posts
    )
    link = f'<link rel="next" href="{following}"/>' if following else ""
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><title>Tide</title>{link}{entries}</feed>'


@pytest.mark.parametrize("content_type", ["application/rss+xml", "text/html", "text/plain", ""])
def test_a_feed_is_read_whatever_it_is_served_as(content_type):
    first, second = records(opened(PODCAST, "feed", content_type))

    assert first == {
        "Title": "Nets & pots",
        "Link": "https://tide.example/1?a=1&b=2",
        "Published": "Mon, 02 Mar 2026 23:30:00 -0500",
        "Author": "Zoë Marsh",
        "Category": "Gear, Crab",
        "Summary": "Mending by hand.",
        "Enclosure URL": "https://tide.example/1.mp3",
        "Enclosure type": "audio/mpeg",
        "duration": "41:07",
        "price": "3.50",
        "price > currency": "EUR",
    }
    assert second == {"Title": "Fog", "Summary": "Thick & cold"}


def test_a_paged_feed_is_read_to_its_end_and_verifies(site, tmp_path):
    url = site.serve("/feed.xml", atom(POSTS[:4], "archive/x7.xml"), content_type="application/atom+xml")
    site.serve("/archive/x7.xml", atom(POSTS[4:]), content_type="text/xml")

    outcome = run(job_of("All posts", url, "headline", "url:url", "published:date", "author"), tmp_path)

    assert_gives(outcome, POSTS)
    assert not verify(tmp_path).problems


def test_rss_1_is_read():
    body = b"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"
      xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>T</title></channel>
      <item><title>Fog</title><dc:date>2026-03-02</dc:date></item></rdf:RDF>"""

    (entry,) = records(opened(body, "index.rdf"))

    assert (entry["Title"], entry["Published"]) == ("Fog", "2026-03-02")


def test_a_sloppy_feed_is_read_and_one_that_is_cut_short_says_so():
    sloppy = "\n<rss><channel><item><title>Rod & line&nbsp;day</title></item><item><title>Fog</title></item>"

    whole, cut = (opened(text.encode(), "a.rss") for text in (sloppy + "</channel></rss>", sloppy))

    assert [entry["Title"] for entry in records(whole)] == ["Rod & line day", "Fog"]
    assert not whole.warnings
    assert "breaks off" in cut.warnings[0]
    with pytest.raises(FetchFailed, match="damaged feed"):
        opened(b"<rss><channel><tit", "a.rss")


def test_a_feed_cannot_include_a_file(tmp_path):
    (secret := tmp_path / "secret").write_text("swordfish")
    body = f"""<!DOCTYPE rss [<!ENTITY s SYSTEM "{secret.as_uri()}">]>
      <rss><channel><item><title>Fog &s;</title><note>&s;</note></item></channel></rss>"""

    text = opened(body.encode(), "a.rss").visible_text

    assert "Fog" in text
    assert "swordfish" not in text
