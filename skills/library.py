"""The skill library: the user's Agent Skills folders, layered over the bundled ones."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from skills.index import Embed, Index
from skills.local import Baseline
from skills.recipe import Recipe
from skills.sharing import located, without_secrets
from skills.skill import (
    LESSONS,
    MAX_DESCRIPTION,
    RECIPE,
    TEXT,
    Kind,
    Lesson,
    Record,
    Skill,
    checked_name,
    lessons_file,
    parse_skill,
    read_files,
    recipe_file,
    text_file,
)
from skills.store import BUNDLED, Store
from skills.templates import for_columns, template_prefix, template_skill_name
from workboard.errors import BadInput
from workboard.job import Column, Job
from workboard.job.sources import covers
from workboard.redaction.tokens import PLACEHOLDER, Token, reveal, without_tokens

__all__ = ["Baseline", "Kind", "Lesson", "Library", "Record", "Skill", "site_skill_name"]

_BODY = f"Written for the query: {{}}\n\nThe recipe is in `{RECIPE}`."


class Library:
    """Safe to share between processes. `embed` gives unit vectors; without it, search is lexical."""

    def __init__(self, folder: Path, embed: Embed | None = None, tokens: Sequence[Token] = ()) -> None:
        """`tokens` are the run's."""
        self.folder = folder
        self.store = Store(folder)
        # Why `search`, `all` or `lessons` left a skill out, by name. The caller tells the user.
        self.skipped: dict[str, str] = {}
        self._embed = embed
        self._index = Index(self.store, embed)
        self._tokens = tokens
        # By site, and then by skill: the tokens that its files held before this library took them out.
        self._held: dict[str, dict[str, list[Token]]] = {}

    def recipe_for(self, job: Job, source: str) -> Recipe | None:
        with self.store.locked():
            name = self._without_old_tokens(job, source)
            name = name if (self.folder / name).exists() else self._same_question(job, source) or name
            if name in self.store.disabled() or (skill := self._read(name)) is None:
                return None
            self.store.notice_edit(name)
            return skill.recipe and located(skill.recipe, source)

    def save_recipe(
        self,
        job: Job,
        source: str,
        recipe: Recipe,
        reason: str = "",
        scores: Mapping[str, float] | None = None,
    ) -> Path:
        name = site_skill_name(job, source)
        folder = self.folder / name
        description = f"Reads {', '.join(recipe.columns)} from {source}."[:MAX_DESCRIPTION]
        body = _BODY.format(job.query)
        files = {TEXT: text_file(name, "site", description, body), RECIPE: recipe_file(recipe)}
        with self.store.locked(writing=not self.folder.exists()):
            self._without_old_tokens(job, source)
            earlier = self._sound_recipe(name)
            if earlier and located(earlier, source) == recipe:
                return folder
            if earlier:
                files[TEXT] = read_files(folder)[TEXT]  # It may hold the user's notes.
            parse_skill(files, folder)
            baseline = self.store.local.baseline(name, earlier.digest if earlier else "")
            self.store.commit(name, files, reason or "Written by a run", scores or {})
            if baseline:
                self.store.local.save_baseline(name, recipe.digest, baseline)
        return folder

    def templates_for(self, shape: str, columns: Sequence[Column]) -> list[Recipe]:
        """The recipes for pages with such addresses, cut down to these columns and named for them."""
        with self.store.locked():
            names = sorted(self.store.names_of_site(template_prefix(shape)) - set(self.store.disabled()))
            recipes = [recipe for name in names if (recipe := self._sound_recipe(name))]
        return [own for recipe in recipes if (own := for_columns(recipe, columns, self._embed))]

    def save_template(self, shape: str, recipe: Recipe) -> None:
        """One skill for each template and set of columns, whatever the query was."""
        name = template_skill_name(shape, recipe.columns_meant)
        description = f"Reads {', '.join(recipe.columns)} from pages like {shape}"[:MAX_DESCRIPTION]
        body = f"Learned while looking up rows.\n\nThe recipe is in `{RECIPE}`."
        files = {TEXT: text_file(name, "site", description, body), RECIPE: recipe_file(recipe)}
        with self.store.locked(writing=not self.folder.exists()):
            if self.store.is_writable and self._sound_recipe(name) != recipe:
                self.store.commit(name, without_secrets(files)[0], "induced from checked values", {})

    def baseline_for(self, job: Job, source: str) -> Baseline | None:
        """None once a person has changed the recipe: it is then meant to read something else."""
        name = site_skill_name(job, source)
        with self.store.locked():
            return self.store.local.baseline(name, self._digest(name))

    def save_baseline(self, job: Job, source: str, baseline: Baseline) -> None:
        name = site_skill_name(job, source)
        with self.store.locked(writing=not self.folder.exists()):
            if self.store.is_writable:
                self.store.local.save_baseline(name, self._digest(name), baseline)

    def get(self, name: str) -> Skill | None:
        """Also a disabled skill. Raises BadInput when its files are wrong."""
        with self.store.locked():
            skill = self._read(name)
            record = self.store.local.records().get(name, Record())
            return skill and replace(skill, record=record, disabled=name in self.store.disabled())

    def all(self, kind: Kind | None = None, *, with_disabled: bool = False) -> list[Skill]:
        with self.store.locked():
            return list(self._load(self._index.names(kind), self.store.local.records(), with_disabled))

    def lessons(self) -> list[Lesson]:
        return [lesson for skill in self.all("tactic") for lesson in skill.lessons]

    def search(self, text: str, kind: Kind | None = None, limit: int = 5) -> list[Skill]:
        """The best first. A skill's record scales its relevance by between a half and one and a half."""
        if self._embed:
            self._embed([text])  # The encoder may have to load or download: not while others wait.
        with self.store.locked():
            scores = self._index.relevance(text, kind)
            records = self.store.local.records()
            for name in records.keys() & scores.keys():
                scores[name] *= 0.5 + records[name].rate
            ranked = sorted(name for name, score in scores.items() if score)
            ranked.sort(key=scores.__getitem__, reverse=True)
            return list(islice(self._load(ranked, records), max(limit, 0)))

    def put(
        self,
        name: str,
        kind: Kind,
        description: str,
        body: str,
        lessons: Sequence[Lesson] = (),
        reason: str = "",
        scores: Mapping[str, float] | None = None,
    ) -> Path:
        """A new version of a strategy or tactic. One with a bundled skill's name shadows it."""
        folder = self.folder / checked_name(name)
        files = {TEXT: text_file(name, kind, description, body)}
        if lessons:
            files[LESSONS] = lessons_file(lessons)
        parse_skill(files, folder)
        with self.store.locked(writing=True):
            if (folder / RECIPE).exists():
                raise BadInput(f"{name!r} is a site skill. Give the {kind} another name.")
            self.store.commit(name, files, reason, scores or {})
        return folder

    def record_use(self, name: str, success: bool) -> None:
        with self.store.locked(writing=not self.folder.exists()):
            if self.store.is_writable:
                self.store.notice_edit(name)
                self.store.local.record_use(name, success)

    def copy_to(self, folder: Path) -> "Library":
        """A library of its own, with this one's skills, history and local state, to try a change in."""
        if folder.resolve().is_relative_to(self.folder.resolve()) or any(folder.glob("*")):
            raise BadInput(f"Cannot copy the library to {folder}. Name an empty folder outside it.")
        with self.store.locked():
            # Not copytree: it would carry over a read-only library's permissions.
            for root, inner, files in os.walk(self.folder, followlinks=True):
                inner[:] = [name for name in inner if name != ".git"]
                target = folder / Path(root).relative_to(self.folder)
                target.mkdir(parents=True, exist_ok=True)
                for name in set(files) - {".git", "lock"}:
                    shutil.copyfile(Path(root, name), target / name)
        return Library(folder, self._embed)

    def _read(self, name: str) -> Skill | None:
        folder = self.store.locate(name)
        files = without_secrets(read_files(folder))[0]
        return replace(parse_skill(files, folder), bundled=folder.parent == BUNDLED) if files else None

    def _same_question(self, job: Job, source: str) -> str | None:
        """The skill of a job that differs only in its query's case, spacing or closing punctuation."""
        opening, _, closing = _BODY.partition("{}")
        for name in sorted(self.store.names_of_site(site_skill_name(job, source).rpartition("-")[0])):
            body = skill.body if self._sound_recipe(name) and (skill := self._read(name)) else ""
            query = body.removeprefix(opening).partition(closing)[0]
            as_asked = job.model_copy(update={"query": query})
            if _wording(query) == _wording(job.query) and site_skill_name(as_asked, source) == name:
                return name
        return None

    def _without_old_tokens(self, job: Job, source: str) -> str:
        """The name of the job's skill. Release 0.1.0 wrote tokens into skills, and hashed them into names."""
        name, store = site_skill_name(job, source), self.store
        if not PLACEHOLDER.search(source):
            return name
        site = name.rpartition("-")[0]
        if site not in self._held:
            self._held[site] = {each: store.take_out_tokens(each) for each in store.names_of_site(site)}
        if (self.folder / name).exists() or (old := self._named_with_token(job, source, site)) is None:
            return name
        if not store.is_writable:
            return old
        store.rename(old, name)
        return name

    def _named_with_token(self, job: Job, source: str, site: str) -> str | None:
        """The run's own tokens find a skill that another job has taken them out of."""
        own = [token for token in self._tokens if covers(token.address, source)]
        for tokens in filter(None, [*self._held[site].values(), own]):
            values = {token.placeholder: token.value for token in tokens[::-1]}
            columns = [
                c.model_copy(update={"source": c.source and reveal(c.source, values)}) for c in job.columns
            ]
            as_typed = job.model_copy(update={"query": reveal(job.query, values), "columns": columns})
            old = site_skill_name(as_typed, address := reveal(source, values))
            # A skill's placeholders are numbered from 1, and would stand for another source's token.
            if without_tokens(address) == source != address and read_files(self.folder / old):
                return old
        return None

    def _load(
        self, names: Iterable[str], records: dict[str, Record], with_disabled: bool = False
    ) -> Iterator[Skill]:
        disabled = self.store.disabled()
        self.skipped = {name: why for name, why in self._index.unreadable.items() if name not in disabled}

        def load(name: str) -> Skill | None:
            try:
                skill = self._read(name)
            except BadInput as error:
                self.skipped[name] = str(error)
                return None
            return skill and replace(skill, record=records.get(name, Record()), disabled=name in disabled)

        return filter(None, (load(name) for name in names if with_disabled or name not in disabled))

    def _sound_recipe(self, name: str) -> Recipe | None:
        try:
            skill = self._read(name)
        except BadInput:
            return None
        return skill.recipe if skill else None

    def _digest(self, name: str) -> str:
        recipe = self._sound_recipe(name)
        return recipe.digest if recipe else ""


def _wording(query: str) -> list[str]:
    return query.casefold().rstrip(".!?。 ").split()


def site_skill_name(job: Job, source: str) -> str:
    asked = job.model_dump_json(include={"query", "columns", "key"}, exclude_defaults=True)
    site = re.sub(r"[^a-z0-9]+", "-", (urlsplit(source).hostname or "files").lower())[:40].strip("-")
    return f"{site or 'site'}-{hashlib.sha256(f'{source} {asked}'.encode()).hexdigest()[:10]}"
