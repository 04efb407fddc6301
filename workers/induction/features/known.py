"""Features of a field beside the values that the examples give its column."""

import math
from collections.abc import Mapping
from statistics import fmean

from workboard.values import Value
from workers.induction.candidates.field import Field
from workers.induction.columns import ColumnSpec
from workers.induction.examples import agrees, folded, text_of
from workers.induction.features.shapes import likeness, mean_of

Known = Mapping[int, Value | None]  # what a column should hold, by the record's number in the sample


def example_features(spec: ColumnSpec, field: Field, known: Known) -> dict[str, float]:
    right = [index for index, value in known.items() if agrees(text_of(field, index), value, spec.column)]
    shown = [field.values[index] for index in right if field.values[index]]
    others = [value for index, value in enumerate(field.values) if value and index not in known][:10]
    lengths = [math.log(len(value)) for value in shown] or [0.0]
    words = (field.cut.after + field.cut.before).strip()
    return {
        "examples": len(known),
        "examples_given": len(right) / max(len(known), 1),
        "examples_contradicted": sum(bool(field.values[index]) for index in known if index not in right),
        "examples_differ": len(set(map(folded, shown))),
        "examples_length": fmean(lengths),
        "like_examples": mean_of([likeness(shown, value) for value in others]) if shown else 0.0,
        "least_like_examples": min((likeness(shown, value) for value in others), default=0.0)
        if shown
        else 0.0,
        "longer_than_examples": mean_of([math.log(len(v)) - max(lengths) for v in others]) if shown else 0.0,
        "cut_wording_elsewhere": mean_of([words in value for value in field.origin.filled]) if words else 0.0,
    }
