"""Fits the network that says what to expect of a column, on the model-written `fields/`.

    python -m benchmarks.reader.expectation [--write]

It prints how often the right label, text and form come first among those of a kind of record that the fit
did not see, beside the encoder's plain likeness.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from workers.induction.features import expectation
from workers.induction.features.expectation import (
    FORM,
    LABEL,
    SCALE,
    TEXT,
    as_shown,
    hidden_layer,
    weightings,
)
from workers.induction.features.forms import TRAITS, traits
from workers.induction.features.lexicon import in_english
from workers.llm.encoder import DIMENSIONS, Encoder

HIDDEN = 160
STEPS = 1500
TOPICS_PER_STEP = 8
DROPOUT = 0.25
PARTS = {"label": LABEL, "text": TEXT, "form": FORM}


def load(encoder):
    """For each topic its fields, and for each of those the vectors that it may be drawn as."""

    def with_bias(rows):
        return np.c_[rows, np.ones(len(rows))].astype(np.float32)

    def embed(texts):
        return encoder.embed(list(map(in_english, texts)))

    def vectors(field):
        values = [str(value) for value in field["values"] if value != ""]
        forms = np.zeros((len(values), TRAITS))
        for row, value in zip(forms, values, strict=True):
            row[list(traits(value))] = 1
        return {
            "asked": embed([asked.replace("_", " ") for asked in field["asked"]]),
            "label": with_bias(embed(field["labels"])),
            "text": with_bias(
                embed([as_shown(values), as_shown(values[::-1]), as_shown(values[1:2] or values)])
            ),
            "form": with_bias(forms),
        }

    files = sorted(Path(__file__).with_name("fields").glob("*.jsonl"))
    lines = [line for file in files for line in file.read_text("utf-8").splitlines() if line]
    return [[vectors(field) for field in json.loads(line)["fields"]] for line in lines]


def fit(topics, steps=STEPS):
    """Each column against its own label, text and form, its neighbours', and those of other topics."""
    random = np.random.default_rng(0)
    network = {
        "first": random.normal(0, 0.1, (DIMENSIONS, HIDDEN)).astype(np.float32),
        "bias": np.zeros(HIDDEN, np.float32),
        "second": np.zeros((HIDDEN, FORM.stop), np.float32),
        "base": np.zeros(FORM.stop, np.float32),
    }
    network["base"][[LABEL.stop - 1, TEXT.stop - 1]] = -3, -1
    speed, size = ({name: np.zeros_like(value) for name, value in network.items()} for _ in range(2))
    for step in range(1, steps + 1):
        drawn = [
            (t, field) for t in random.choice(len(topics), TOPICS_PER_STEP, False) for field in topics[t]
        ]
        batch = {
            part: np.array([field[part][random.integers(len(field[part]))] for _, field in drawn])
            for part in ("asked", *PARTS)
        }
        topic, own = np.array([t for t, _ in drawn]), np.eye(len(drawn), dtype=np.float32)
        near, far = (topic == topic[:, None]) - own, topic != topic[:, None]
        share = (own + near / near.sum(1, keepdims=True) / 2 + far / far.sum(1, keepdims=True) / 2) / len(own)
        asked = batch["asked"]
        kept = (random.random((len(asked), HIDDEN)) > DROPOUT) / np.float32(1 - DROPOUT)
        hidden = hidden_layer(asked, network) * kept
        found = weightings(asked, hidden, network)
        slope = np.zeros_like(found)
        for part, columns in PARTS.items():
            chance = 1 / (1 + np.exp(-np.clip(found[:, columns] @ batch[part].T, -30, 30)))
            slope[:, columns] = (share * (chance - own)).astype(np.float32) @ batch[part]
        inner = (slope @ network["second"].T) * (hidden > 0) * kept
        slopes = {
            "first": SCALE * asked.T @ inner,
            "bias": inner.sum(0),
            "second": hidden.T @ slope,
            "base": slope.sum(0),
        }
        rate = 0.004 * min(step / 50, 1.1 - step / steps)
        for name, value in network.items():
            speed[name] += 0.1 * (slopes[name] - speed[name])
            size[name] += 0.01 * (slopes[name] ** 2 - size[name])
            value -= rate * (speed[name] / (np.sqrt(size[name]) + 1e-5) + 0.3 * value * (value.ndim > 1))
    return network


def first_places(topics, weigh, part):
    hits = []
    for fields in topics:
        owners = np.array([index for index, field in enumerate(fields) for _ in field[part][:1]])
        keys = np.array([field[part][0] for field in fields])
        for index, field in enumerate(fields):
            hits += list(owners[(weigh(field["asked"])[:, PARTS[part]] @ keys.T).argmax(1)] == index)
    return np.mean(hits)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--write", action="store_true", help="fit on all topics, and replace the shipped network"
    )
    options = parser.parse_args()
    topics = load(Encoder())
    network = fit([fields for index, fields in enumerate(topics) if index % 5])
    blank = {name: np.zeros_like(value) for name, value in network.items()}
    print(f"{len(topics)} topics, {sum(map(len, topics))} fields")
    for part in PARTS:
        plain, fitted = (
            first_places(topics[::5], lambda asked, n=n: weightings(asked, hidden_layer(asked, n), n), part)
            for n in (blank, network)
        )
        print(f"{part}: plain {plain:.3f}, fitted {fitted:.3f}")
    if options.write:
        np.savez_compressed(
            expectation.FILE, **{name: value.astype(np.float16) for name, value in fit(topics).items()}
        )


if __name__ == "__main__":
    main()
