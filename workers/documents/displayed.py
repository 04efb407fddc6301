"""A spreadsheet cell's value under its number format."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

_LITERAL = r'"[^"]*"|\\.|[_*].|\[[^\]]*\]'
_PIECES = re.compile(rf"{_LITERAL}|[#0?,.]*[#0?][#0?,.]*|.")
_SECTIONS = re.compile(rf"(?:{_LITERAL}|[^;])+")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def displayed(value: object, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        # Spreadsheets show 15 digits; what lies beyond is the noise of binary arithmetic.
        return _number(Decimal(value if isinstance(value, int) else f"{value:.15g}"), number_format)
    if isinstance(value, date):
        return _date(value, re.sub(_LITERAL, "", number_format).lower())
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value).strip()


def _date(value: date, codes: str) -> str:
    """The parts that are shown, in ISO order: the order on screen depends on the reader's computer."""
    if isinstance(value, datetime) and "h" in codes:
        clock = time.isoformat(value.time(), "seconds" if "s" in codes else "minutes")
        return f"{value.date()} {clock}" if "d" in codes else clock
    parts = 3 if "d" in codes or "y" not in codes else 2 if "m" in codes else 1
    return "-".join(value.isoformat()[:10].split("-")[:parts])


def _number(value: Decimal, number_format: str) -> str:
    sections = _SECTIONS.findall(number_format) or [""]
    signed = value < 0 and len(sections) > 1
    pieces = _PIECES.findall(sections[1] if signed else sections[0])
    slots = [index for index, piece in enumerate(pieces) if piece[0] in "#0?,." and piece.strip(",.")]
    if (
        len(slots) > 1
        and value >= 0
        and value == int(value)
        and all(set(pieces[i]) <= {"0", "#"} for i in slots)
    ):
        if not {"E", "e", "/"}.isdisjoint(pieces):
            return f"{value:f}"
        digits = str(int(value))
        for index in reversed(slots):
            count = len(digits) if index == slots[0] else len(pieces[index])
            pieces[index], digits = digits[-count:].zfill(pieces[index].count("0")), digits[:-count]
        return "".join(piece if i in slots else _literal(piece) for i, piece in enumerate(pieces))
    # Fractions, exponents, conditions and scaling by commas give way to the stored number.
    if len(slots) != 1 or pieces[slots[0]].endswith(",") or re.search(r"\[[<>=]", number_format):
        return f"{value:f}"
    whole, _, decimals = pieces[slots[0]].partition(".")
    size = abs(value).scaleb(2 * pieces.count("%"))
    rounded = _ROUNDING.quantize(size, Decimal(1).scaleb(-len(decimals)))
    front, _, back = format(rounded, ",f" if "," in whole else "f").partition(".")
    back = back.rstrip("0").ljust(decimals.count("0"), "0")
    figure = front.zfill(whole.count("0")) + ("." + back if back else "")
    text = "".join(figure if i in slots else _literal(piece) for i, piece in enumerate(pieces)).strip()
    # A negative that only its colour shows needs the sign.
    return "-" + text if value < 0 and rounded and not (signed and re.search(r"[-(−]", text)) else text


def _literal(piece: str) -> str:
    if piece.startswith("[$"):
        return piece[2:-1].partition("-")[0]
    if len(piece) > 1 and piece[0] in "[_*":
        return ""
    return piece.removeprefix("\\").strip('"')
