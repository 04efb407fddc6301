"""Which of a page's links are opened: none that acts, and with credentials only those that lead to rows."""

from contextlib import suppress

import pytest

from workers.extract.links import links
from workers.page import FetchFailed

NAMES = ["Sencha", "Assam", "Earl Grey", "Oolong", "Matcha", "Keemun"]


def in_rows(*cells, names=NAMES):
    line = "<tr>" + "".join(f"<td>{cell}" for cell in cells)
    filled = (
        line.format(n=n, name=name, slug=name.lower().replace(" ", "-")) for n, name in enumerate(names, 1)
    )
    return f"<table>{''.join(filled)}</table>"


@pytest.fixture
def asked(site, open_pages):
    """The paths that reach the site when each link of a page is opened, with no question asked first."""

    async def open_all(body, **settings):
        async with open_pages(site.serve("/list", body), browser="never", **settings) as pages:
            for link in links(await pages.open(site.url("/list"))):
                with suppress(FetchFailed):
                    await pages.open(link.url)
        return set(site.requests) - {"/list", "/robots.txt"}

    return open_all


ACTING = """
<a href=/tea/{n}/delete>Go</a>
<a href=/delete.php?id={n}>{name}</a>
<a href="/i.php?action=removeRow&id={n}">{name}</a>
<a href=/?add-to-cart={n}>{name}</a>
<a href=/cart/add/{n}>{name}</a>
<a href="/vote?id={n}&how=up"><div></div></a>
<a href=/mail/{n}/archive>{name}</a>
<a href=/eintrag/{n}/l%C3%B6schen>{name}</a>
<a href="/x?k={n}&_wpnonce=8f3a2b">Ezabatu</a>
<a href=/x/{n} data-method=delete>Ezabatu</a>
<a href=/x/{n} data-turbo-method=post>Ezabatu</a>
<a href=/x/{n} hx-delete=/x/{n}>Ezabatu</a>
<a href=/x/{n} onclick="return confirm('Ziur?')">Ezabatu</a>
<a href=/x/{n} data-confirm=Ziur>Ezabatu</a>
<a href=/x/{n} class="button add_to_cart_button">Erosi</a>
<a href=/x/{n}><i class="fa fa-trash-o"></i></a>
<a href=/x/{n}><img src=/i/delete.png></a>
<a href=/x/{n} aria-label="Delete {name}"><svg></svg></a>
<a href=/x/{n}>🗑️</a>
<a href=/x/{n}>Remove {name}</a>
<a href=/x/{n}>Mark as read</a>
<a href=/x/{n}>Archive</a>
<a href=/x/{n}>In den Warenkorb</a>
<a href=/x/{n}>Ajouter au panier</a>
<a href=/x/{n}>Añadir al carrito</a>
<a href=/x/{n}>Удалить</a>
<a href=/x/{n}>加入购物车</a>
<a href=/x/{n}>カートに入れる</a>
<a href=/x/{n}>حذف</a>
""".strip().splitlines()
MENU = """<nav><a href=/users/sign_out>Agur</a> <a href=/logout.html>Log out</a> <a href=/?do=logout>Agur</a>
<a href=/m/1>Se déconnecter</a> <a href=/m/2>Warenkorb leeren</a> <a href=/m/3>ログアウト</a>
<a href=/m/4 rel=logout>Agur</a> <a href=/archive>Archive</a></nav>"""


async def test_without_credentials_no_link_with_a_sign_of_acting_is_opened(asked):
    buttons = (each.replace("/x", f"/x{number}") for number, each in enumerate(ACTING))
    tables = "".join(in_rows("{name}", button, names=NAMES[:2]) for button in buttons)
    assert await asked(MENU + tables) == {"/archive"}


async def test_names_that_only_sound_like_actions_are_opened(asked):
    pages = {
        "/sql-delete.html": "DELETE",
        "/lang_delete.html": "DELETE FROM",
        "/library/os.html": "os.remove",
        "/man3/logout.3.html": "logout(3)",
        "/wiki/Delete": "Delete",
        "/guides/7": "Delete a branch",
        "/votes/212": "Vote 212",
        "/news/2016/10/11/vote": "Why I will vote",
        "/comprar/pisos/madrid": "Pisos en Madrid",
        "/search?q=delete&page=2": "2",
        "/tea/5": "Sencha",
    }
    body = "".join(f"<p><a href='{path}'>{label}</a>" for path, label in pages.items())
    assert await asked(body + "<a href=/tea/5 data-method=delete>Delete</a>") == set(pages)


CARD = (
    "<div class=card><a href=/p/{n}><img src=/{n}.jpg alt=''></a><h3><a href=/p/{n}>{name}</a></h3>$4</div>"
)
LISTS = {
    "names": in_rows("<a href=/p/{n}>{name}</a>", "$4", "<a href=/q/{n}>Ezabatu</a>"),
    "one address form": in_rows("<a href=/p/{n}>{name}</a>", "$4", "<a href=/p/10{n}>Ezabatu</a>"),
    "button first": in_rows("<a href=/q/{n}>Ezabatu {name}</a>", "<a href=/p/{n}>{name}</a>", "$4"),
    "numbers": in_rows("<a href=/q/{n}>3{n}</a>", "<a href=/p/{n}>Order 7700{n}</a>", "{name}"),
    "twins": in_rows(
        "<a href=/p/{n}>{name}</a>", "<a href=/q/{n}>Erosi {n}.50 €</a>", names=[*NAMES[:5], "Assam"]
    ),
    "harmless looks": in_rows(
        "<a href=/p/{n}>{name}</a>", "$4", "<a href=/items/{n}>Ezabatu</a> <a href=?start={n}>Abiarazi</a>"
    ),
    "view": in_rows("{name}", "<a href=/p/{n}>Details</a> <a href=/q/{n}>▶</a>"),
    "cards": "".join(CARD.format(n=n, name=name) for n, name in enumerate(NAMES, 1)),
}


@pytest.mark.parametrize("shape", LISTS)
async def test_with_credentials_only_a_record_s_own_link_is_opened(asked, shape):
    menus = "".join(
        f"<{tag}><a href=/{tag}/1>Irten</a> <a href=/{tag}/2>Hustu</a> <a href=/{tag}/3>Utzi</a></{tag}>"
        for tag in ("nav", "div", "footer")
    )
    opened = await asked(menus + LISTS[shape], headers={"Authorization": "Bearer opensesame"})
    assert opened == {f"/p/{n}" for n in range(1, 7)}


async def test_with_credentials_a_button_is_not_taken_for_the_name_of_a_record_that_has_no_link(asked):
    buttons = ["Ezabatu", "Ezabatu {name}", "{name} ezabatu", "削る{name}", "Erosi {n}.50 €", "{n}7", "→"]
    tables = (
        in_rows("{name}", f"<a class=b{number} href=/b{number}/x{{n}}>{label}</a>")
        for number, label in enumerate(buttons)
    )
    switches = in_rows("<a href=/toggle/{n}>{name}</a>", "12:30")
    assert await asked("".join(tables) + switches, cookies={"session": "opensesame"}) == set()
