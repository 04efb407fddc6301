import stat
import zipfile

import pytest

from skills.exchange import export_skills, import_skills
from skills.library import Baseline, Lesson, Library
from skills.upkeep import roll_back
from tests.skills.making import JOB, SOURCE, edit, files, recipe, skill_text
from workboard.errors import BadInput


def pack(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return path


def link_entry(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def test_exported_skills_arrive_whole_and_without_values(library, tmp_path):
    library.save_recipe(JOB, SOURCE, recipe())
    library.save_baseline(JOB, SOURCE, Baseline(1, {}, [(SOURCE, {"peak": "Eiger"})]))
    library.put("labels", "tactic", "Labels.", "", [Lesson("cost", "Fee", 1)])
    export_skills(library, tmp_path / "all.zip")
    other = Library(tmp_path / "other")

    assert list(import_skills(other, tmp_path / "all.zip").skills.values()) == ["added"] * 2
    assert other.all() == library.all()
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        assert not any(b"Eiger" in archive.read(name) for name in archive.namelist())
    assert list(import_skills(other, library.folder).skills.values()) == ["unchanged"] * 2
    with pytest.raises(BadInput, match="exists"):
        export_skills(library, tmp_path / "all.zip")


@pytest.mark.parametrize("name", ["mine", "find-the-index"])
def test_a_skill_is_replaced_only_when_asked_and_can_come_back(library, tmp_path, name):
    library.put("mine", "tactic", "When.", "Mine.")
    before = library.get(name)
    archive = pack(tmp_path / "in.zip", [(f"{n}/SKILL.md", skill_text(n)) for n in ("fresh", name)])

    with pytest.raises(BadInput, match=f"{name}. Add --replace"):
        import_skills(library, archive)
    assert (library.get("fresh"), library.get(name)) == (None, before)
    assert import_skills(library, archive, replace=True).skills == {"fresh": "added", name: "replaced"}
    roll_back(library, name)
    assert library.get(name) == before


@pytest.mark.parametrize(
    ("entry", "content", "message"),
    [
        ("../out/SKILL.md", skill_text("out"), "leads out"),
        ("..\\out\\SKILL.md", skill_text("out"), "leads out"),
        ("{tmp}/out/SKILL.md", skill_text("out"), "leads out"),
        (link_entry("out/SKILL.md"), "../good/SKILL.md", "is a link"),
        ("out/SKILL.md", skill_text("../out"), "cannot name"),
        ("big/SKILL.md", skill_text("big", "x" * 2**21), "over the limit"),
        ("deep/SKILL.md", skill_text("[" * 5000), "front matter"),
        ("again/good/SKILL.md", skill_text("good"), "two skills"),
        ("good/lessons.json", '{"lessons": [{"column": "a", "label": "b", "weight": NaN}]}', "finite"),
        (
            "good/lessons.json",
            '{"lessons": [{"column": "a", "label": "b", "value": "c"}]}',
            "lessons.0.value",
        ),
    ],
    ids=lambda value: str(value)[:16],
)
def test_one_bad_entry_stops_the_whole_import(library, tmp_path, entry, content, message):
    entry = entry.format(tmp=tmp_path) if isinstance(entry, str) else entry
    archive = pack(tmp_path / "in.zip", [("good/SKILL.md", skill_text("good")), (entry, content)])
    before = files(tmp_path)

    with pytest.raises(BadInput, match=message):
        import_skills(library, archive)
    assert files(tmp_path) == before


def test_scripts_are_left_out_and_yaml_tags_build_nothing(library, tmp_path):
    tagged = f"license: !!python/object/apply:os.mkdir [{tmp_path / 'made'}]\nmetadata:"
    entries = [("look/SKILL.md", skill_text("look").replace("metadata:", tagged)), ("look/run.sh", "true")]

    assert import_skills(library, pack(tmp_path / "in.zip", entries)).left_out == ["look/run.sh"]
    assert [path.name for path in (library.folder / "look").iterdir()] == ["SKILL.md"]
    assert not (tmp_path / "made").exists()


def test_links_are_followed_neither_in_nor_out(library, tmp_path):
    outside = Library(tmp_path / "outside").put("look", "tactic", "When.", "Private.")
    (tmp_path / "look").mkdir()
    (tmp_path / "look/SKILL.md").symlink_to(outside / "SKILL.md")
    with pytest.raises(BadInput, match="is a link"):
        import_skills(library, tmp_path / "look")

    library.folder.mkdir()
    (library.folder / "look").symlink_to(outside)
    with pytest.raises(BadInput, match="link out of the library"):
        import_skills(
            library, pack(tmp_path / "in.zip", [("look/SKILL.md", skill_text("look"))]), replace=True
        )
    assert "Private." in (outside / "SKILL.md").read_text()


def test_a_cut_archive_is_refused(library, tmp_path):
    archive = pack(tmp_path / "in.zip", [("look/SKILL.md", skill_text("look"))])
    archive.write_bytes(archive.read_bytes()[:-30])
    with pytest.raises(BadInput, match="not a whole zip"):
        import_skills(library, archive)


@pytest.mark.parametrize(
    "more",
    [
        "",
        "license: MIT\nallowed-tools: Bash(git:*) Read\nmetadata:\n",
        'metadata:\n  author: someone\n  version: "1.0"\n  kind: workflow\n  format: markdown\n',
    ],
)
def test_a_standard_agent_skill_is_a_tactic_and_leaves_as_it_came(library, tmp_path, more):
    text = f"---\nname: read-tables\ndescription: Use for tables.\n{more}---\n\nRead the header first.\n"

    import_skills(library, pack(tmp_path / "in.zip", [("read-tables/SKILL.md", text)]))

    skill = library.get("read-tables")
    assert (skill.kind, skill.body) == ("tactic", "Read the header first.")
    export_skills(library, tmp_path / "out.zip")
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert archive.read("read-tables/SKILL.md").decode() == text


def test_a_skill_that_was_pasted_from_a_page_may_have_its_no_break_spaces(library, tmp_path):
    front = "name: by-town\ndescription: Towns.\nmetadata:\n  kind: strategy\n".replace(" ", "\xa0")
    import_skills(library, pack(tmp_path / "in.zip", [("by-town/SKILL.md", f"---\n{front}---\nSplit it.")]))
    assert library.get("by-town").kind == "strategy"


@pytest.mark.parametrize(("is_edited", "css"), [(True, "li.peak"), (False, "tr")])
def test_an_edited_recipe_is_still_a_persons_after_an_import(library, tmp_path, is_edited, css):
    folder = library.save_recipe(JOB, SOURCE, recipe())
    if is_edited:
        edit(folder / "recipe.json", '"li"', '"li.peak"')
    export_skills(library, tmp_path / "team.zip")
    import_skills(other := Library(tmp_path / "other"), tmp_path / "team.zip")

    other.save_recipe(JOB, SOURCE, recipe("tr"))
    assert other.recipe_file(JOB, SOURCE).recipe == recipe(css)
