"""Make the lexicon: for each word that a multilingual encoder knows, the English word nearest to it.

python -m benchmarks.reader.lexicon

That encoder is 471 MB. With the lexicon, the small English one does its work on single words.
"""

import json
import lzma
from pathlib import Path

import numpy as np
import regex
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from workers.induction.features.lexicon import FILE
from workers.llm import encoder

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
LAYERS, HEADS = 12, 12
OPEN, CLOSE, WORD_START = "<s>", "</s>", "▁"
COMMON = 14_000  # the English encoder's later words are mostly names, and words of other languages
NEAR = 0.72  # the cosine that a translation needs
APART = 0.14  # and by how much it must beat what the two words have with their other neighbours
_SPACED = regex.compile(r"▁(\p{Latin}{4,}|[\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}]{3,}|\p{Hangul}{2,})")
_UNSPACED = regex.compile(r"([\p{Han}\p{Katakana}ー]{2,})")


def _vocabulary(model, revision):
    path = Path(hf_hub_download(model, "tokenizer.json", revision=revision))
    return json.loads(path.read_bytes())["model"]["vocab"]


def _encoded(weights, tokens):
    """BERT's forward pass over texts of one length, and the unit mean of each."""

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normed(x, name):
        x = x - x.mean(-1, keepdims=True)
        return x / x.std(-1, keepdims=True) * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    count, length = tokens.shape
    x = weights["embeddings.word_embeddings.weight"][tokens]
    x += weights["embeddings.position_embeddings.weight"][:length]
    x += weights["embeddings.token_type_embeddings.weight"][0]
    x = normed(x, "embeddings.LayerNorm").reshape(count * length, -1)
    for layer in (f"encoder.layer.{at}" for at in range(LAYERS)):
        query, key, value = (
            linear(x, f"{layer}.attention.self.{name}").reshape(count, length, HEADS, -1).swapaxes(1, 2)
            for name in ("query", "key", "value")
        )
        attention = np.exp(query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5)
        mixed = (attention / attention.sum(-1, keepdims=True) @ value).swapaxes(1, 2).reshape(x.shape)
        x = normed(
            x + linear(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output.LayerNorm"
        )
        inner = linear(x, f"{layer}.intermediate.dense")
        inner *= 0.5 + 0.5 * np.tanh(inner * (0.7979 + 0.03568 * inner * inner))
        x = normed(x + linear(inner, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
    means = x.reshape(count, length, -1).mean(axis=1)
    return means / np.linalg.norm(means, axis=1, keepdims=True)


def _pairs(foreign, english, vectors):
    """`vectors` has the English words first."""
    vectors = vectors - vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    known, others = vectors[: len(english)], vectors[len(english) :]

    def crowding(cosines):
        """Some words are near to everything, and would pass for the translation of too many."""
        return np.partition(cosines, -10, axis=1)[:, -10:].mean(axis=1)

    crowded = crowding(known @ vectors[::20].T)
    for start in range(0, len(others), 2000):
        cosines = others[start : start + 2000] @ known.T
        margins = 2 * cosines - crowded - crowding(cosines)[:, None]
        for row, at in enumerate(margins.argmax(axis=1)):
            if cosines[row, at] >= NEAR and margins[row, at] >= APART:
                yield f"{foreign[start + row]}\t{english[at]}"


def main():
    numbers = {piece: at for at, (piece, _) in enumerate(_vocabulary(MODEL, REVISION))}
    english = _vocabulary(encoder.MODEL, encoder.REVISION)
    weights = load_file(hf_hub_download(MODEL, "model.safetensors", revision=REVISION))
    pieces = {}
    for piece, at in numbers.items():  # the commonest spelling comes first
        if found := _SPACED.fullmatch(piece) or _UNSPACED.fullmatch(piece):
            pieces.setdefault(found[1].lower(), at)
    common = (word for word, at in english.items() if at < COMMON and word.isascii() and word.isalpha())
    targets = {w: numbers[WORD_START + w] for w in common if len(w) > 2 and WORD_START + w in numbers}
    foreign = {word: at for word, at in pieces.items() if word not in english}
    tokens = np.array([[numbers[OPEN], at, numbers[CLOSE]] for at in (*targets.values(), *foreign.values())])
    vectors = np.concatenate([_encoded(weights, tokens[at : at + 300]) for at in range(0, len(tokens), 300)])
    lines = list(_pairs(list(foreign), list(targets), vectors))
    FILE.write_bytes(lzma.compress("\n".join(sorted(lines)).encode()))
    print(f"{len(lines):,} of {len(foreign):,} words have a translation.")


if __name__ == "__main__":
    main()
