import pytest
from click.testing import CliRunner

from rowcall.cli import commands
from skills.library import Library
from tests.skills.making import JOB, SOURCE, edit, recipe
from workboard.errors import BadInput


def skills(*arguments, status=0):
    result = CliRunner().invoke(
        commands, ["skills", *map(str, arguments)], catch_exceptions=False, color=True
    )
    assert result.exit_code == status, result.output
    return result.output


def test_a_person_curates_the_default_library(rowcall_home, tmp_path):
    library = Library(rowcall_home / "skills")
    folder = library.save_recipe(JOB, SOURCE, recipe(), "From examples", {"item_f1": 0.75})
    name = folder.name
    edit(folder / "recipe.json", '"li"', '"li["')

    assert "is not a CSS selector" in skills("validate", status=2)
    told = skills("history", name)
    assert all(part in told for part in ("Edited by hand", '"css": "li["', "From examples", "item_f1 0.75"))
    assert "back at version 1" in skills("rollback", name)
    assert '"css": "li"' in skills("show", name)
    skills("disable", name)
    assert f"{name} (site, disabled)" in skills("list", "--kind", "site")
    skills("enable", name)
    assert skills("search", "mountain", "peaks", "--limit", 1).startswith(name)

    skills("export", tmp_path / "mine.zip")
    assert "added" in skills("import", tmp_path / "mine.zip", "--skills", tmp_path / "team")
    assert name in skills("--skills", tmp_path / "team", "list")

    for _ in range(3):
        library.record_use(name, False)
    assert f"Would remove {name}" in skills("prune")
    assert f"Removed {name}" in skills("prune", "--yes")
    assert not folder.exists()


def test_the_library_is_the_flags_or_the_variables_or_the_config_files(rowcall_home, monkeypatch):
    (rowcall_home / "config.toml").write_text('skills = "filed"\nmax-pages = 5')
    assert skills("validate").strip().endswith("filed")
    monkeypatch.setenv("ROWCALL_SKILLS", "variable")
    assert skills("validate").strip().endswith("variable")
    assert skills("--skills", "flag", "validate").strip().endswith("flag")
    assert "no library in mistyped" in skills("list", "--skills", "mistyped")


def test_a_skill_can_be_imported_by_its_text_file(library, tmp_path):
    folder = library.put("look-up", "tactic", "When lost.", "Look up.")
    assert "look-up: added" in skills("import", folder / "SKILL.md", "--skills", tmp_path / "other")


def test_a_skills_text_cannot_steer_the_terminal(library):
    library.put("loud", "tactic", "When \x1b[2J.", "How \x1b]0;title\x07.", reason="\x1b[31m")
    for command in (["list"], ["show", "loud"], ["history", "loud"]):
        assert "\x1b" not in skills(*command, "--skills", library.folder)


@pytest.mark.parametrize("command", ["show", "history", "rollback", "disable", "enable"])
def test_an_unknown_name_is_bad_input(command):
    with pytest.raises(BadInput, match="no skill 'absent'"):
        skills(command, "absent")
