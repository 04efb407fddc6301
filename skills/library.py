"""The user's skill library: one Agent Skills folder per site recipe."""

import hashlib
import json
import re
from pathlib import Path
from urllib.parse import urlsplit

import yaml
from pydantic import ValidationError

from skills.recipe import Recipe
from workboard.errors import BadInput
from workboard.files import write_atomically
from workboard.job import Job

SKILL_VERSION = "1"


class Library:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def recipe_for(self, job: Job, source: str) -> Recipe | None:
        path = self.folder / _name(job, source) / "recipe.json"
        if not path.is_file():
            return None
        try:
            return Recipe.model_validate_json(path.read_text(encoding="utf-8-sig"))
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"]))
            raise BadInput(
                f"{path}: {where}: {problem['msg']}. Mend the file or delete its folder."
            ) from None

    def save_recipe(self, job: Job, source: str, recipe: Recipe) -> Path:
        folder = self.folder / _name(job, source)
        front = {
            "name": folder.name,
            "description": f"Reads {', '.join(recipe.columns)} from {source}."[:1024],
            "metadata": {"format": SKILL_VERSION, "kind": "site", "source": source},
        }
        body = f"Written for the query: {job.query}\n\nThe recipe is in `recipe.json`.\n"
        data = {"version": recipe.version, **recipe.model_dump(mode="json", exclude_defaults=True)}
        write_atomically(folder / "recipe.json", json.dumps(data, indent=2, ensure_ascii=False).encode())
        write_atomically(
            folder / "SKILL.md", f"---\n{yaml.safe_dump(front, sort_keys=False)}---\n\n{body}".encode()
        )
        return folder


def _name(job: Job, source: str) -> str:
    asked = job.model_dump_json(include={"query", "columns", "key"}, exclude_defaults=True)
    site = re.sub(r"[^a-z0-9]+", "-", (urlsplit(source).hostname or "files").lower())[:40].strip("-")
    return f"{site or 'site'}-{hashlib.sha256(f'{source} {asked}'.encode()).hexdigest()[:10]}"
