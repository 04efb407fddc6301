"""Small help with sentences. Nothing heavy is imported here, so any command can use it."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
