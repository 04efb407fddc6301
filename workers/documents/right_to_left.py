"""Hebrew and Arabic, which a PDF holds in the order in which they are drawn."""

import re
import unicodedata

from workers.documents.markup import LOWER, RAISE

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]")
_SHAPED = re.compile("[\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]+")
_RAISED = re.compile(f"{RAISE}.*?{LOWER}")
_CLOSES_FIRST = re.compile(r"[^(\[{]*[)\]}]")
_MIRRORED = str.maketrans("()[]{}", ")(][}{")


def is_mostly_right_to_left(text: str) -> bool:
    return 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def in_reading_order(drawn: str, *, from_right: bool) -> str:
    """`from_right` is whether the page around it reads from the right."""
    if not RIGHT_TO_LEFT.search(drawn):
        return drawn
    from bidi import get_display

    # Reordering for display is its own inverse, for text with no explicit marks of direction.
    base = "R" if from_right or is_mostly_right_to_left(drawn) else "L"
    text: str = get_display(_RAISED.sub("", drawn), base_dir=base)
    # Some programs store a bracket by its shape, and others by its meaning.
    if _CLOSES_FIRST.match(text):
        text = text.translate(_MIRRORED)
    # Arabic letters are stored in the shapes that they take within a word.
    text = _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text)
    return text + "".join(_RAISED.findall(drawn))
