"""A job in one language, and a page in another."""

import pytest

from tests import teashop as shop
from tests.running import assert_gives, job_of, run
from tests.teashop import page

TOWNS = [
    (f"{tea.name.split()[0]}{end}", 900 + 37 * at, 310 + 11 * at, 120 + 53 * at)
    for at, (tea, end) in enumerate(zip(shop.teas(8), "abcdefgh", strict=True))
]


@pytest.mark.parametrize(
    "header",
    [
        ("Gemeinde", "Gewicht", "Höhe", "Einwohner"),
        ("Commune", "Poids", "Hauteur", "Habitants"),
        ("Название", "Вес", "Высота", "Население"),
        ("名称", "重量", "高度", "人口"),
    ],
)
def test_english_columns_find_their_headers_in_another_language(site, tmp_path, header):
    source = site.serve("/", page("Liste", shop.table(TOWNS, header)))
    job = job_of("All towns", source, "name", "population:integer", "height:integer")
    assert_gives(run(job, tmp_path), [(name, people, height) for name, _, height, people in TOWNS])
