"""The embedded sentence encoder: short texts in, unit vectors out, on one CPU thread."""

import os
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from workboard.errors import BadInput, RowcallError

if TYPE_CHECKING:  # every run makes an encoder, and one with a saved recipe never uses it
    import numpy as np
    from numpy.typing import NDArray

MODEL = "Xenova/all-MiniLM-L6-v2"
# The reader's weights were fitted to this commit's vectors.
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FILES_URL = f"https://huggingface.co/{MODEL}/tree/{REVISION}"
TOKENIZER_FILE = "tokenizer.json"
WEIGHTS_FILE = "onnx/model_quantized.onnx"
DIMENSIONS = 384
MAX_TOKENS = 64
# Far more than MAX_TOKENS need; it bounds the tokenizer's work and the size of the cache's keys.
MAX_CHARACTERS = 1024
MAX_CACHED_TEXTS = 50_000

Vectors: TypeAlias = "NDArray[np.float32]"


class Encoder:
    """Loads at the first `embed`, from `folder` or else from the Hugging Face cache, which it fills once."""

    def __init__(
        self, folder: Path | None = None, proxy: str | None = None, remembered: int = MAX_CACHED_TEXTS
    ) -> None:
        self._folder = folder
        self._proxy = proxy
        self._remembered = remembered
        self.vectors: dict[str, Vectors] = {}

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit row per text, so a dot product is a cosine. A text's row never depends on the others."""
        import numpy as np

        rows = np.empty((len(texts), DIMENSIONS), dtype=np.float32)
        for index, text in enumerate(texts):
            rows[index] = self._vector(text[:MAX_CHARACTERS])
        return rows

    def _vector(self, text: str) -> Vectors:
        vector = self.vectors.get(text)
        if vector is None:
            if len(self.vectors) >= self._remembered:
                self.vectors.clear()
            vector = self.vectors[text] = self._network.encode(text)
        return vector

    @cached_property
    def _network(self) -> "_Network":
        folder = self._folder or _cached_folder() or _download(self._proxy)
        if missing := _missing_files(folder):
            raise BadInput(
                f"The encoder folder {folder} lacks {' and '.join(missing)}. "
                f"Copy from {FILES_URL}, keeping the same paths."
            )
        return _Network(folder)


@cache
def shared_encoder(folder: Path | None, proxy: str | None) -> Encoder:
    """One for all the runs of a process, which then load the model and embed each text only once."""
    return Encoder(folder, proxy)


class _Network:
    def __init__(self, folder: Path) -> None:
        # Official builds report usage to their maker unless this is set before the import.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from onnxruntime.capi import onnxruntime_pybind11_state as status
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        # On texts this short, more threads only spin.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            tokenizer = Tokenizer.from_file(folder / TOKENIZER_FILE)
            tokenizer.padding = None
            tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                folder / WEIGHTS_FILE, options, providers=["CPUExecutionProvider"]
            )
        except (OSError, ValueError, status.Fail, status.InvalidProtobuf, status.InvalidArgument) as error:
            raise RowcallError(
                f"The encoder files in {folder} are damaged or unreadable. Replace them from {FILES_URL}."
            ) from error

    def encode(self, text: str) -> Vectors:
        import numpy as np

        # One text at a time: the int8 model takes its scales from the whole input, so in a batch
        # a text's vector shifts with its neighbours, padded or not, and so would the reader's choices.
        # The tokenizer refuses lone surrogates, which JSON in a page can hold.
        tokens = self._tokenizer.encode(text.encode(errors="replace").decode())
        ids = np.array([tokens.ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector: Vectors = self._session.run(None, inputs)[0][0].sum(axis=0)
        vector /= np.linalg.norm(vector)
        return vector


def _missing_files(folder: Path) -> list[str]:
    return [name for name in (TOKENIZER_FILE, WEIGHTS_FILE) if not (folder / name).is_file()]


def _cached_folder() -> Path | None:
    """Looks in the hub's documented cache layout, because importing its client costs more than the model."""
    user_cache = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    home = os.environ.get("HF_HOME", f"{user_cache}/huggingface")
    hub = Path(os.environ.get("HF_HUB_CACHE", f"{home}/hub")).expanduser()
    folder = hub / f"models--{MODEL.replace('/', '--')}" / "snapshots" / REVISION
    return None if _missing_files(folder) else folder


def _download(proxy: str | None) -> Path:
    from workers.llm.hub import DownloadFailed, download

    try:
        return download(MODEL, REVISION, [TOKENIZER_FILE, WEIGHTS_FILE], proxy)
    except DownloadFailed as error:
        raise RowcallError(
            f"Cannot download the sentence encoder (23 MB, needed once): {error}. "
            f"Check the network and the disk, or put {TOKENIZER_FILE} and {WEIGHTS_FILE} from "
            f"{FILES_URL} in a folder and name it with --encoder DIR."
        ) from error
