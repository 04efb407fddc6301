from datetime import date

import pytest

from orchestrator.verify.run import verify
from tests.running import assert_gives, job_of, run
from tests.workers.documents.reading import opened, records
from workers.page import FetchFailed

BOATS = [("Puffin", "Oban", 12), ("Skua", "Wick", 31), ("Tern", "Oban", 8), ("Eider", "Leith", 19)]
SHAPES = {
    "attributes": '<row boatName="{}" homePort="{}" crew="{}"/>',
    "namespaces": '<f:boat xmlns:f="urn:f"><f:name>{}</f:name><f:home><f:port>{}</f:port></f:home>'
    '<f:crew kind="paid">{}</f:crew></f:boat>',
    "named fields": '<row><field name="name">{}</field><field name="port">{}</field>'
    '<field name="crew">{}</field></row>',
    "tags": '<node id="7"><tag k="name" v="{}"/><tag k="port" v="{}"/><tag k="crew" v="{}"/></node>',
    "text": '<boat port="{1}" crew="{2}"><![CDATA[{0}]]></boat>',
}


def read(text, nth=-1):
    return records(opened(text.encode(), "a.xml", "application/xml"), nth)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_local_file_gives_its_records(shape, tmp_path):
    boats = "\n".join(SHAPES[shape].format(*boat) for boat in BOATS)
    (file := tmp_path / "fleet.xml").write_text(f"<fleet><title>Fleet list</title>{boats}</fleet>")

    outcome = run(job_of("All boats", str(file), "name", "port", "crew:integer"), tmp_path / "out")

    assert_gives(outcome, BOATS)


def test_nested_records_have_the_fields_of_their_group(site, tmp_path):
    rates = {date(2026, 3, day): {"USD": 1 + day / 8, "JPY": 160.5 + day, "NOK": 11.25} for day in (2, 3)}
    days = "".join(
        f'<Cube time="{day}">'
        + "".join(f'<Cube currency="{code}" rate="{rate}"/>' for code, rate in each.items())
        + "</Cube>"
        for day, each in rates.items()
    )
    url = site.serve("/rates", f'<?xml version="1.0"?><Envelope><Cube>{days}</Cube></Envelope>')
    job = job_of("Exchange rates", url, "date:date", "currency", "rate:number", key=["date", "currency"])

    assert_gives(run(job, tmp_path), [(day, *pair) for day, each in rates.items() for pair in each.items()])
    assert not verify(tmp_path).problems


def test_a_list_goes_on_to_a_last_page_with_one_record(site, tmp_path):
    def page(boats, more):
        rows = "".join("<boat><name>{}</name><port>{}</port><crew>{}</crew></boat>".format(*b) for b in boats)
        return f"<reply><status>ok</status><total>4</total><size>3</size>{more}<boats>{rows}</boats></reply>"

    url = site.serve("/b", page(BOATS[:3], "<nextPage>/b?page=2</nextPage>"), content_type="text/xml")
    site.serve("/b?page=2", page(BOATS[3:], ""), content_type="text/xml")

    assert_gives(run(job_of("All boats", url, "name", "port", "crew:integer"), tmp_path), BOATS)


def test_repeated_children_are_joined_and_markup_is_text():
    first, second = read(
        """<!DOCTYPE books [<!ENTITY press "Quay Press">]><books>
        <book><title xml:lang="en">Salt</title><title xml:lang="fr">Sel</title><by>Ann</by><by>Bo</by>
          <blurb>A <em>fine</em> read</blurb><publisher>&press;</publisher></book>
        <book><title xml:lang="en">Kelp</title>
          <blurb><![CDATA[<p>Wet &amp; green</p>]]></blurb></book></books>""",
        0,
    )

    assert (first["title > fr"], first["by"], first["blurb"]) == ("Sel", "Ann, Bo", "A fine read")
    assert first["publisher"] == "Quay Press"
    assert (second["title > en"], second["blurb"]) == ("Kelp", "Wet & green")


def test_a_sitemap_is_a_list_of_links():
    urls = "".join(f"<url><loc>https://a.example/{n}</loc></url>" for n in (1, 2))
    document = opened(f"<urlset>{urls}</urlset>".encode(), "sitemap.xml", "text/xml")

    assert [link.attributes["href"] for link in document.select("td a")] == [
        "https://a.example/1",
        "https://a.example/2",
    ]


@pytest.mark.parametrize("content_type", ["application/xml", "text/html"])
def test_xhtml_is_still_a_web_page(content_type):
    body = b'<?xml version="1.0"?><!DOCTYPE html><html><title>Quay</title><body><p>Open</p></body></html>'

    assert opened(body, "a.xml", content_type).title == "Quay"


def test_dangerous_and_broken_files_are_refused_with_the_cause(tmp_path):
    (secret := tmp_path / "secret").write_text("swordfish")
    bomb = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    causes = {
        f'<!DOCTYPE a [<!ENTITY e0 "ha">{bomb}]><list>&e9;</list>': "amplification|loop",
        f'<!DOCTYPE a [<!ENTITY s SYSTEM "{secret.as_uri()}">]><list>&s;</list>': "Entity 's'",
        "<list>\n<boat></list>": "mismatch.*line 2",
    }
    for text, cause in causes.items():
        with pytest.raises(FetchFailed, match=cause):
            read(text)
