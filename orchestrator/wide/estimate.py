"""What a wide search will cost, said before anything is spent."""

from workers.llm.chat_settings import ChatSettings, target_of
from workers.llm.usage import Tokens, price_of

PLANNING = Tokens(3000, 400)
ROW_BY_MODEL = 900  # input tokens, where each row's passages are read
CELL_BY_MODEL = Tokens(100, 35)
ROWS_BEFORE_A_RECIPE = 16
SOME_ROWS = 100
STEP = Tokens(6000, 400)
STEPS_FOR_A_SOURCE = 3


def cost_estimate(settings: ChatSettings, rows: int | None, columns: int, has_sources: bool) -> str:
    """Empty for a model with no known price. `rows` is None where they have yet to be found."""
    price = price_of(target_of(settings.model, settings), settings)
    if price is None or not price(PLANNING):
        return ""

    def cost(read: int) -> float:
        cells = read * max(columns, 1)
        row = Tokens(ROW_BY_MODEL + max(columns, 1) * CELL_BY_MODEL.input_tokens, 0)
        return price(PLANNING) + read * price(row) + cells * price(Tokens(0, CELL_BY_MODEL.output_tokens))

    limit = "" if settings.max_cost is not None else " Set a limit with --max-cost."
    if has_sources and rows is None:
        one = price(PLANNING) + STEPS_FOR_A_SOURCE * price(STEP)
        return f"Estimated model cost: {_dollars(one)} for each source, however many rows it has.{limit}"
    count = SOME_ROWS if rows is None else rows
    least, most = cost(min(count, ROWS_BEFORE_A_RECIPE)), cost(count)
    what = f"for each {count} rows" if rows is None else f"for {count:,} rows"
    return (
        f"Estimated model cost {what}: from {_dollars(least)} if their pages share a template, "
        f"to {_dollars(most)} if the model must read each.{limit}"
    )


def _dollars(amount: float) -> str:
    return f"${amount:.2f}" if amount >= 0.1 else f"${amount:.3f}"
