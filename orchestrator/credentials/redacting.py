"""Takes the tokens out of a run folder that was written while they were still saved."""

import base64
import gzip
import json
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from workboard.board import Board
from workboard.files import DIFF, JOURNAL, OUTPUTS, REPORT, replacing
from workboard.job import Job
from workboard.journal import decode, encode, packed_claims
from workboard.redaction.secrets import Redactor, Secret, map_texts
from workboard.views.unrecorded import adopt_run
from workboard.views.written import is_edited, rewriting
from workers.fetch.secrets import redact_body
from workers.fetch.settings import WebSettings
from workers.fetch.store import FILE_NAME, PageStore

_LIMIT = WebSettings.max_body_bytes
_REPORT_DATA = re.compile(rb'(<script type="application/gzip" id="data-[\w-]+">)([\w+/=]+)')


def job_with_tokens(folder: Path) -> Job | None:
    """The folder's job as it was asked, if that still has a token in it."""
    try:
        with (folder / JOURNAL).open("rb") as lines:
            lines.readline()
            job = Job.model_validate(json.loads(lines.readline().split(b"\t")[1])["job"])
    except (OSError, ValueError, LookupError):
        return None  # opening the folder says what is wrong with it
    return job if job.redacted()[1] else None


def redact_folder(folder: Path, job: Job) -> None:
    """If the folder holds this redacted job with its tokens, make it what a run would write today."""
    stored = job_with_tokens(folder)
    if stored is None or stored.redacted()[0].fingerprint() != job.fingerprint():
        return
    Board.read(folder)  # refuses a damaged journal, whose lines would get new checksums here
    adopt_run(folder)
    redactor = Redactor(map(Secret.of, stored.redacted()[1]))
    for journal in folder.glob(f"earlier/*/{JOURNAL}"):
        redact_folder(journal.parent, job)
    files = [*(folder / name for name in (*OUTPUTS, DIFF, REPORT)), *folder.glob("replies/*.json")]
    for path in filter(Path.is_file, files):
        _redact_file(path, redactor)
    # The journal is replaced last, so that the next command completes what a killed one began.
    with replacing(folder / JOURNAL) as journal, ExitStack() as drafts:
        digests = {}
        if (folder / FILE_NAME).is_file():
            draft = drafts.enter_context(replacing(folder / FILE_NAME))
            with PageStore.open(folder) as old, PageStore(draft) as new:
                digests = old.copy_to(new, redactor.text, lambda body: redact_body(body, redactor, _LIMIT))
        with (folder / JOURNAL).open("rb") as lines, journal.open("wb") as redacted:
            redacted.write(lines.readline())
            redacted.writelines(_line(line, job, redactor, digests) for line in lines if line.endswith(b"\n"))


@contextmanager
def redacted_copy(folder: Path) -> Iterator[Path]:
    """For a command that changes nothing: the folder itself, unless it holds tokens."""
    if (job := job_with_tokens(folder)) is None:
        yield folder
        return
    with TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(folder, Path(scratch, "run"), ignore=shutil.ignore_patterns("earlier")))
        redact_folder(copy, job.redacted()[0])
        yield copy


def _redact_file(path: Path, redactor: Redactor) -> None:
    # A file that the user edited must still count as edited afterwards.
    writing = replacing if is_edited(path) else rewriting
    if path.suffix != ".parquet":
        redacted = redact_body(content := path.read_bytes(), redactor, _LIMIT)
        if path.name == REPORT:
            redacted = _REPORT_DATA.sub(lambda data: data[1] + _redact_packed(data[2], redactor), redacted)
        if redacted != content:
            with writing(path) as draft:
                draft.write_bytes(redacted)
        return
    try:
        frame, metadata = pl.read_parquet(content := path.read_bytes()), pl.read_parquet_metadata(content)
    except pl.exceptions.PolarsError:
        return  # the run writes it anew
    for column in (column for column in frame if column.dtype == pl.String):
        texts = column.drop_nulls().unique().to_list()
        frame = frame.with_columns(
            column.replace(texts, list(map(redactor.text, texts))) if texts else column
        )
    with writing(path) as draft:
        frame.write_parquet(draft, metadata={"rowcall_version": metadata.get("rowcall_version", "")})


def _redact_packed(packed: bytes, redactor: Redactor) -> bytes:
    try:
        data = gzip.decompress(base64.b64decode(packed))
    except (ValueError, OSError, EOFError, zlib.error):
        return packed  # the page cannot show it either
    # A report finds a quote in the text around it by its offset.
    redacted = redactor.body(data, keep_length=True)
    return packed if redacted == data else base64.b64encode(gzip.compress(redacted, mtime=0))


def _line(line: bytes, job: Job, redactor: Redactor, digests: dict[str, str]) -> bytes:
    entry, claims = decode(line)
    if entry["kind"] == "job":
        return encode(entry | {"job": job.model_dump(mode="json"), "fingerprint": job.fingerprint()})
    return encode(
        map_texts(entry, lambda text: digests.get(text) or redactor.text(text)),
        packed_claims(redactor.data(claims)),
    )
