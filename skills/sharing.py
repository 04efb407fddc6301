"""A skill's files without what is true for one person only: tokens, and the folders of their machine."""

import re

from skills.recipe import Recipe
from skills.skill import RECIPE, Files
from workboard.redaction.secrets import Redactor, Secret
from workboard.redaction.tokens import Token, Tokens

_FOLDER = "file:///FOLDER/"  # the one that holds the source
_LOCAL_SOURCE = re.compile(rb"\sfrom\s+(file://\S+?)\.?['\"]?\s")
_LOCAL_START = re.compile(rb'"(file://[^"]+)"')


def without_secrets(files: Files) -> tuple[Files, list[Token]]:
    """Older runs wrote tokens into skills, and so may a person."""
    tokens = Tokens()
    # The recipe first: the description may end in the middle of a token.
    texts = {name: files[name].decode(errors="surrogateescape") for name in sorted(files, key=RECIPE.__ne__)}
    texts = {name: tokens.hide_in_text(text) for name, text in texts.items()}
    redactor = Redactor(map(Secret.of, tokens.found))
    return {name: redactor.body(texts[name].encode(errors="surrogateescape")) for name in files}, tokens.found


def shareable(files: Files) -> Files:
    files = without_secrets(files)[0]
    if RECIPE not in files:
        return files
    local = _LOCAL_SOURCE.search(b"\n".join(files.values())) or _LOCAL_START.search(files[RECIPE])
    if local is None or local[1].startswith(_FOLDER.encode()):
        return files
    folder = _folder_of(local[1].decode(errors="replace")).encode()
    return {name: content.replace(folder, _FOLDER.encode()) for name, content in files.items()}


def located(recipe: Recipe, source: str) -> Recipe:
    """An exported recipe for local files, with their folder put back."""
    return recipe.model_copy(
        update={"start": tuple(url.replace(_FOLDER, _folder_of(source)) for url in recipe.start)}
    )


def _folder_of(source: str) -> str:
    return source.rstrip("/").rpartition("/")[0] + "/"
