"""Words for the terminal. Nothing heavy is imported here, so any command can use it."""

_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")
_BUT_LAYOUT = {code: space for code, space in _CONTROLS.items() if chr(code) not in "\n\t"}


def printable(text: str, *, keep_lines: bool = False) -> str:
    """Text from a site or a stranger's skill must not reach the terminal as escape codes."""
    return text.translate(_BUT_LAYOUT if keep_lines else _CONTROLS).encode(errors="replace").decode()
