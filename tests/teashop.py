"""A small shop, in the shapes that real ones take."""

import random
from typing import NamedTuple

from tests.running import job_of

_FIRST = "Amber Misty Golden Silver Smoky Velvet Jade Copper Winter Summer Wild Royal Quiet Early"
_SECOND = "Needle Pearl Peony Monkey Dragon Blossom Cloud Harvest Leaf Ember Meadow Summit"
_ORIGINS = ["China", "India", "Japan", "Kenya", "Nepal", "Taiwan", "Vietnam"]
QUERY = "Every tea that the shop sells, with its country of origin and price"
COLUMNS = ("name:text:Name of the tea", "origin:text:Country of origin", "price:number:Price in dollars")


class Tea(NamedTuple):
    name: str
    origin: str
    price: float

    @property
    def path(self):
        return "/tea/" + self.name.lower().replace(" ", "-")


def teas(count):
    dice = random.Random(1)
    names = [f"{first} {second}" for first in _FIRST.split() for second in _SECOND.split()]
    dice.shuffle(names)
    return [Tea(name, dice.choice(_ORIGINS), dice.randrange(300, 4000) / 100) for name in names[:count]]


def tea_job(sources, *more_columns, **fields):
    return job_of(QUERY, sources, *COLUMNS, *more_columns, **fields)


def page(title, body):
    return (
        f"<!doctype html><html lang=en><head><title>{title}</title></head><body>"
        f"<main>{body}</main><footer><p>Kettle and Cup, tea merchants</p></footer></body></html>"
    )


def table(lines, header=("Name", "Origin", "Price")):
    head = "".join(f"<th>{name}</th>" for name in header)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in line) + "</tr>" for line in lines)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def price_list(some):
    return table((tea.name, tea.origin, f"${tea.price:.2f}") for tea in some)


def cards(some):
    each = (
        f'<div class="card"><h3 class="name">{tea.name}</h3><p class="origin">{tea.origin}</p>'
        f'<p class="price">${tea.price:.2f}</p></div>'
        for tea in some
    )
    return f'<div class="cards">{"".join(each)}</div>'


def links(some):
    each = (f'<li class="item"><a href="{tea.path}">{tea.name}</a></li>' for tea in some)
    return f'<ul class="items">{"".join(each)}</ul>'


def detail(tea):
    facts = f"<dl><dt>Origin</dt><dd>{tea.origin}</dd><dt>Price</dt><dd>${tea.price:.2f}</dd></dl>"
    return page(f"{tea.name} | Kettle and Cup", f"<h1>{tea.name}</h1>{facts}")


def next_link(path, number, last):
    return f'<nav><a href="{path}?page={number + 1}">Next</a></nav>' if number < last else ""


def serve_list(site, some, show=price_list, path="/teas", size=10, pager=next_link, above=""):
    parts = [some[first : first + size] for first in range(0, len(some), size)]
    for number, part in enumerate(parts, 1):
        body = page("Our teas", f"<h1>Our teas</h1>{above}{show(part)}{pager(path, number, len(parts))}")
        site.serve(f"{path}?page={number}", body)
        if number == 1:
            site.serve(path, body)
    return site.url(path)


def serve_details(site, some, **how):
    """A list of names only, and a page for each tea."""
    for tea in some:
        site.serve(tea.path, detail(tea))
    return serve_list(site, some, links, **how)


def serve_home(site, *entries):
    """A home page with the usual distractions, and then (path, words) for each further link."""
    usual = [("/about", "About us"), ("/contact", "Contact"), ("/privacy", "Privacy policy")]
    for path, words in usual:
        site.serve(path, page(words, f"<h1>{words}</h1><p>We have kept a shop by the harbour for years.</p>"))
    menu = "".join(f'<li><a href="{path}">{words}</a></li>' for path, words in usual)
    more = "".join(f'<li><a href="{path}">{words}</a></li>' for path, words in entries)
    body = f'<nav><ul>{menu}</ul></nav><h1>Welcome</h1><ul class="shelves">{more}</ul>'
    return site.serve("/", page("Kettle and Cup", body))
