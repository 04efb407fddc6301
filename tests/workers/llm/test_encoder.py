import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from workboard.errors import RowcallError
from workers.llm.encoder import TOKENIZER_FILE, WEIGHTS_FILE, Encoder, _cached_folder

FITTED_TO, NEWEST = "751bff37182d3f1213fa05d7196b954e230abad9", "0" * 40


@pytest.fixture(scope="module")
def encoder():
    return Encoder()


@pytest.fixture(scope="module")
def model_folder(encoder):
    encoder.embed(["fills the cache"])
    return _cached_folder()


@pytest.fixture
def hub(model_folder):
    """A loopback stand-in for the model hub, serving the real files."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append(self.path)
            name = next((name for name in server.offers if self.path.endswith(name)), None)
            body = (model_folder / name).read_bytes() if name else b""
            self.send_response(200 if name else 403)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", f'"{len(body)}"')
            self.send_header("X-Repo-Commit", FITTED_TO if FITTED_TO in self.path else NEWEST)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.offers = [], [TOKENIZER_FILE, WEIGHTS_FILE]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def embed_in_new_process(hub, home):
    script = """
import sys
from workboard.errors import RowcallError
from workers.llm.encoder import Encoder
try:
    print(Encoder().embed(["price"]).shape, "huggingface_hub" in sys.modules)
except RowcallError as error:
    print(error)
"""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_HOME": str(home), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
    return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip()


def test_related_labels_are_closer_than_unrelated_ones(encoder):
    price, cost, author, writer = encoder.embed(["price", "cost", "author", "written by"])
    assert price @ cost > price @ writer + 0.2
    assert author @ writer > author @ cost + 0.2


def test_any_text_gives_a_unit_row(encoder):
    rows = encoder.embed(["", " ", "\0", "\ud83d", "東京都", "[SEP]", "x" * 100_000])
    assert (rows.shape, rows.dtype) == ((7, 384), np.float32)
    assert np.allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)


def test_a_row_does_not_depend_on_its_neighbours(encoder):
    together = encoder.embed(["colour", "weight", "a much longer text about the delivery of parcels"])
    assert np.array_equal(together[1], Encoder().embed(["weight"])[0])


def test_changing_a_result_does_not_change_the_next(encoder):
    encoder.embed(["height"])[:] = 0
    assert encoder.embed(["height"]).any()


def test_only_the_start_of_a_long_text_counts(encoder):
    rows = encoder.embed(["tree " * words + end for words in (70, 50) for end in ("oak", "invoice")])
    assert np.array_equal(rows[0], rows[1])
    assert not np.array_equal(rows[2], rows[3])


def test_a_named_folder_gives_the_same_rows(encoder, model_folder):
    assert np.array_equal(Encoder(model_folder).embed(["price"]), encoder.embed(["price"]))


def test_a_folder_without_the_files_is_reported_at_first_use(tmp_path):
    encoder = Encoder(tmp_path)
    assert encoder.embed([]).shape == (0, 384)
    with pytest.raises(RowcallError, match=f"lacks {TOKENIZER_FILE} and {WEIGHTS_FILE}"):
        encoder.embed(["price"])


@pytest.mark.parametrize("kept_bytes", [0, 5000])
@pytest.mark.parametrize("damaged", [TOKENIZER_FILE, WEIGHTS_FILE])
def test_a_file_cut_short_is_reported(model_folder, tmp_path, damaged, kept_bytes):
    (tmp_path / WEIGHTS_FILE).parent.mkdir()
    for name in (TOKENIZER_FILE, WEIGHTS_FILE):
        content = (model_folder / name).read_bytes()
        (tmp_path / name).write_bytes(content[:kept_bytes] if name == damaged else content)
    with pytest.raises(RowcallError, match="damaged"):
        Encoder(tmp_path).embed(["price"])


def test_a_failed_download_is_explained_then_finished_and_never_repeated(hub, tmp_path):
    # Another program's copy of a newer commit, which must not be used.
    newest = tmp_path / "hub/models--Xenova--all-MiniLM-L6-v2/snapshots" / NEWEST
    (newest / WEIGHTS_FILE).parent.mkdir(parents=True)
    for name in (TOKENIZER_FILE, WEIGHTS_FILE):
        (newest / name).write_text("changed")

    hub.offers.remove(WEIGHTS_FILE)
    assert embed_in_new_process(hub, tmp_path).startswith("Cannot download the sentence encoder")

    hub.offers.append(WEIGHTS_FILE)
    assert embed_in_new_process(hub, tmp_path) == "(1, 384) True"
    assert all(FITTED_TO in path for path in hub.requests if "/resolve/" in path)

    hub.requests.clear()
    assert embed_in_new_process(hub, tmp_path) == "(1, 384) False"
    assert hub.requests == []
