"""Who wrote a site skill's recipe, as its history tells. A run may replace only rowcall's own."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skills.recipe import Recipe
from skills.sharing import without_secrets
from skills.skill import RECIPE, Files, parse_recipe, read_files
from skills.store import BY_HAND, RENAMED, Store
from workboard.errors import BadInput

TAUGHT = "taught in a review"
FROM_PERSON = "made from a recipe that a person edited or taught"
DRAFT = "a draft, which is used once it is edited"
IMPORTED_EDIT = ", where a person had edited or taught it"  # ends the reason
ROLLED_BACK = "Rolled back to version "

Author = Literal["rowcall", "draft", "review", "edit"]


@dataclass(frozen=True)
class RecipeFile:
    path: Path
    recipe: Recipe
    author: Author
    is_rolled_back: bool
    digest: str  # of all that the file says
    changed_at: float
    examples: str  # the digest of those that it was last saved with

    @property
    def is_by_person(self) -> bool:
        return self.author in ("review", "edit")


def author_of(store: Store, name: str) -> tuple[Author, bool]:
    """Also whether a rollback brought the recipe back. The caller holds the lock."""
    now = _recipe_in(read_files(store.folder / name))
    if now is None:
        return "rowcall", False
    reason, is_rolled_back, wanted = BY_HAND[0], False, None
    for number, its_reason, files in _newest_first(store, name):
        if wanted is not None and number != wanted:
            continue
        if _recipe_in(files) != now:
            break
        # A change to the notes beside a recipe leaves it as much rowcall's as it was.
        reason, wanted = its_reason, None
        if reason.startswith(ROLLED_BACK):
            is_rolled_back, wanted = True, int(reason.removeprefix(ROLLED_BACK))
        elif reason not in BY_HAND and not reason.startswith(RENAMED):
            break
    if reason in BY_HAND or reason.endswith(IMPORTED_EDIT):
        return "edit", is_rolled_back
    if reason.startswith((TAUGHT, FROM_PERSON)):
        return "review", is_rolled_back
    return "draft" if reason == DRAFT else "rowcall", is_rolled_back


def without_stale_doubts(edited: Recipe, store: Store, name: str) -> Recipe:
    """What the reader was unsure of no longer holds for the rows or the columns that a person changed."""
    own = (_recipe_in(files) for _, reason, files in _newest_first(store, name) if reason not in BY_HAND)
    before = next(own, None)
    if not isinstance(before, Recipe):
        return edited
    changed = {column for column in before.columns if _ways(before, column) != _ways(edited, column)}
    if _rows(before) != _rows(edited):
        changed.add("")
    clear = edited.vouched_for()
    layouts = []
    for layout, cleared in zip(edited.layouts, clear.layouts, strict=True):
        pairs = zip(layout.readings, cleared.readings, strict=True)
        readings = tuple(new if changed & {"", old.column} else old for old, new in pairs)
        layouts.append(layout.model_copy(update={"readings": readings}))
    cautions = tuple(each for each in edited.cautions if each.column not in changed)
    accepted = tuple(name for name in edited.accepted if name.partition(":")[2] not in changed)
    return edited.model_copy(update={"layouts": tuple(layouts), "cautions": cautions, "accepted": accepted})


def _ways(recipe: Recipe, column: str) -> object:
    return [(r.place, r.cut) for layout in recipe.layouts for r in layout.readings if r.column == column]


def _rows(recipe: Recipe) -> object:
    return recipe.start, recipe.route, [(layout.records, layout.only) for layout in recipe.layouts]


def _newest_first(store: Store, name: str) -> Iterator[tuple[int, str, Files]]:
    versions = store.versions(name)
    yield from ((each.number, each.reason, each.files) for each in reversed(versions))
    if versions and (old := versions[0].reason.removeprefix(RENAMED)) != versions[0].reason:
        yield from ((0, each.reason, each.files) for each in reversed(store.versions(old)) if each.files)


def _recipe_in(files: Files) -> Recipe | bytes | None:
    """Its bytes if it is broken. Spacing and encoding, which editors change, do not count."""
    if RECIPE not in files:
        return None
    try:
        return parse_recipe(without_secrets(files)[0][RECIPE], Path(RECIPE))
    except BadInput:
        return files[RECIPE]
