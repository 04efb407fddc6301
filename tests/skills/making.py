from skills.recipe import Layout, Place, Reading, Recipe, Records
from workboard.job import Column, Job

SOURCE = "https://peaks.example/list"
JOB = Job(query="Peaks", columns=[Column(name="peak")], key=["peak"])


def recipe(css="li"):
    reading = Reading(column="peak", place=Place(kind="element"))
    return Recipe(
        start=(SOURCE,), layouts=(Layout(records=Records(kind="block", css=css), readings=(reading,)),)
    )


def skill_text(name, body="Look twice.", kind="tactic"):
    return f"---\nname: {name}\ndescription: When in doubt.\nmetadata:\n  kind: {kind}\n---\n\n{body}\n"


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
