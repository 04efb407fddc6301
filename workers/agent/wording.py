"""Text for a model, within a budget."""

from pydantic import BaseModel

CHARACTERS_PER_TOKEN = 3.5


def as_json(part: BaseModel) -> str:
    return part.model_dump_json(exclude_defaults=True)


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def in_parts(blocks: list[str], part: int, tokens: int) -> str:
    """One budget's worth of the blocks, saying how to get the rest."""
    size = int(tokens * CHARACTERS_PER_TOKEN)
    parts = [""]
    for block in blocks:
        for start in range(0, len(block), size):
            piece = block[start : start + size]
            if parts[-1] and len(parts[-1]) + len(piece) > size:
                parts.append("")
            parts[-1] += piece + "\n"
    part = min(max(part, 1), len(parts))
    more = (
        f"[Part {part} of {len(parts)}. Ask again with another `part` for the rest.]"
        if len(parts) > 1
        else ""
    )
    return parts[part - 1] + more
