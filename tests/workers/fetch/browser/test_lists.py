"""However a script shows a list, all of it is read, once and in order."""

from tests.workers.fetch.browser.conftest import LOAD, PROSE, birds, items, page, query, serve_birds, texts
from workers.extract.paging import next_pages
from workers.extract.tables import tables

LOAD_MORE = page(
    f"{PROSE}<ul id=list>{items(birds(5))}</ul><button id=more>Load more</button>",
    LOAD + "number = 1; more.onclick = async () => { if (!await load()) more.remove() }",
)


async def test_load_more_is_pressed_until_the_list_ends_and_a_rerun_needs_no_request(site, open_pages):
    serve_birds(site, 18)
    url = site.serve("/", LOAD_MORE)
    async with open_pages(site) as pages:
        assert texts(await pages.open(url), "li") == birds(18)
        assert pages.web.warnings == []
    site.clear()
    async with open_pages(site) as pages:
        assert texts(await pages.open(url), "li") == birds(18)
        assert "Bird 17" in pages.web.store.get(url).text
        assert (site.requests, pages.web.stats.pages_rendered) == ([], 0)


async def test_a_list_that_a_bound_cuts_short_says_so_on_every_run(site, open_pages):
    serve_birds(site, 1000)
    url = site.serve("/", LOAD_MORE)
    for _ in range(2):
        async with open_pages(site, browser_steps=1) as pages:
            assert texts(await pages.open(url), "li") == birds(15)
            assert "--browser-steps" in pages.web.cut_short[url]
            assert url in pages.web.warnings[0]


async def test_a_list_whose_data_fails_midway_says_so(site, open_pages):
    serve_birds(site, 18)
    site.serve("/api?page=3", "Down", 500)
    url = site.serve("/", LOAD_MORE)
    async with open_pages(site, retries=0) as pages:
        assert texts(await pages.open(url), "li") == birds(10)
        assert "HTTP 500" in pages.web.cut_short[url]


async def test_infinite_scroll_is_followed_and_its_json_can_be_paged_without_the_browser(site, open_pages):
    serve_birds(site, 18)
    script = """let busy; load();
      addEventListener('scroll', async () => {
        if (busy || scrollY + innerHeight < document.body.scrollHeight - 50) return;
        busy = true; busy = !await load() })"""
    url = site.serve("/", page("<style>li {height: 400px}</style><ul id=list></ul>", LOAD + script))
    async with open_pages(site) as pages:
        document = await pages.open(url)
        assert texts(document, "li") == birds(18)
        (link,) = document.select("a[rel=data]")
        names, waiting = [], [link.attributes["href"]]
        while waiting:
            data = await pages.open(waiting.pop())
            names += [bird["name"] for bird in data.data["items"]]
            waiting += [following.url for following in next_pages(data)]
        assert names == birds(18)
        assert pages.web.stats.pages_rendered == 1


async def test_a_list_that_recycles_its_rows_gives_them_all(site, open_pages):
    body = """<div id=box style="height:400px;overflow:auto"><div style="height:1220px;position:relative">
      <table id=grid style="position:absolute"><thead><tr><th>Name<th>Eggs</thead>
      <tbody id=rows></table></div></div>"""
    script = """const draw = () => {
        const first = Math.min(Math.floor(box.scrollTop / 20), 40);
        grid.style.top = first * 20 + 'px';
        rows.innerHTML = Array.from({length: 21}, (_, n) =>
          `<tr style="font:9px a"><td>Bird ${first + n}<td>${(first + n) % 3}`).join('') };
      box.onscroll = () => setTimeout(draw, 30); draw()"""
    async with open_pages(site) as pages:
        document = await pages.open(site.serve("/", page(body, script)))
    assert texts(document, "tbody tr") == [f"Bird {n}\n{n % 3}" for n in range(61)]


async def test_scripted_pages_inside_tabs_keep_their_header_and_their_tab(site, open_pages):
    body = """<h1>Birds</h1><div><button role=tab>Sea</button><button role=tab>Land</button></div>
      <div role=tabpanel><table id=grid></table><p><span id=at></span><button id=on>Next</button></div>"""
    script = """let kind = 'Sea', number = 0;
      const draw = () => setTimeout(() => {
        grid.innerHTML = '<tr><th>Name<th>Eggs' +
          [0, 1].map(n => `<tr><td>${kind} ${number * 2 + n}<td>2`).join('');
        at.textContent = `Page ${number + 1}`; on.disabled = number == 1 }, 50);
      on.onclick = () => { number++; draw() };
      for (const tab of document.querySelectorAll('[role=tab]'))
        tab.onclick = () => { kind = tab.textContent; number = 0; draw() };
      draw()"""
    async with open_pages(site) as pages:
        document = await pages.open(site.serve("/", page(body, script)))
    expected = [text for kind in ("Sea", "Land") for text in (kind, *(f"{kind} {n}" for n in range(4)))]
    assert texts(document, "h2, td:first-child") == expected
    assert sum(len(table.rows) for table in tables(document)) == 8


async def test_a_pager_that_posts_what_only_its_script_knows_is_followed(site, open_pages):
    def answer(request):
        number = int(request.body.partition(b"=")[2] or 1)
        links = " ".join(f'<a href="javascript:go({n})">{n}</a>' for n in (1, 2, 3))
        form = "<form method=post id=f><input type=hidden name=n id=n></form>"
        body = f"{PROSE}<ul>{items(birds(3, number * 3 - 3))}</ul><div>{links}</div>{form}"
        return page(body, "function go(to) { n.value = Math.abs(to); f.submit() }")

    async with open_pages(site) as pages:
        assert texts(await pages.open(site.route("/", answer)), "li") == birds(9)


async def test_the_page_is_read_as_a_person_sees_it(site, open_pages):
    site.serve(
        "/look.css", ".old {text-decoration: line-through} .key {display: none}", content_type="text/css"
    )
    site.serve("/inner/frame", "<p class=row><a href=wren>Wren</a>")
    site.serve("/moved", "", 302, {"Location": "/inner/frame"})
    body = """<link rel=stylesheet href=/look.css><div id=app>Loading…</div><iframe src=/moved></iframe>
      <div id=ask style="position:fixed;inset:0">We use cookies.
      <button>Accept</button><button id=no>Reject</button></div>"""
    script = """no.onclick = () => setTimeout(() => {
        app.innerHTML = '<p class=row><i class=key>007</i><span class=old>9</span> 7 &lt;b&gt;</p>' +
          '<x-card>Robin</x-card>';
        app.lastChild.attachShadow({mode: 'open'}).innerHTML = '<p class=row>Red <slot></slot></p>' }, 700)"""
    async with open_pages(site) as pages:
        document = await pages.open(site.serve("/", page(body, script)))
    assert document.visible_text.split("\n") == ["7 <b>", "Red Robin", "Wren"]
    assert document.select("a")[0].attributes["href"] == site.url("/inner/wren")


async def test_a_plain_search_form_needs_no_browser_and_a_scripted_one_is_typed_into(site, open_pages):
    form = "<form action=/find><input type=hidden name=in value=birds><input name=q></form>"
    site.route("/find", lambda request: f"<p>{query(request)}")
    script = "go.onclick = () => out.textContent = 'Found ' + box.value"
    scripted = site.serve(
        "/app", page(f"{PROSE}<p><input id=box type=search><button id=go>Go</button><h2 id=out></h2>", script)
    )
    async with open_pages(site) as pages:
        found = await pages.search_site(site.serve("/", form), "tit & wren")
        assert found.visible_text == "{'in': 'birds', 'q': 'tit & wren'}"
        assert pages.web.stats.pages_rendered == 0
        found = await pages.search_site(scripted, "wren")
        assert texts(found, "h2") == ["Found wren"]
        assert "Found wren" in pages.web.store.get(found.url).text
