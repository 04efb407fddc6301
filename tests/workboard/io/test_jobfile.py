import json

import pytest

from workboard.errors import BadInput
from workboard.io.jobfile import MAX_JOB_MB, build_job, load_job
from workboard.job import Column, Job

CLEAN = Job(
    query="Cafés",
    sources=["https://a.example/"],
    columns=[Column(name="name"), Column(name="price", type="number")],
    key=["name"],
)
SHORT = "query: Cafés\nsources: https://a.example/\ncolumns:\n  - name\n  - price:number\nkey: name\n"


def load(tmp_path, content, name="job.yaml"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_job(tmp_path / name)


@pytest.mark.parametrize(
    "content",
    [
        SHORT,
        SHORT.replace("price:number", "price: Number"),
        SHORT.replace("- name", "- name: name\n    description:") + "version: 1\n",
        SHORT.replace("\n", "\r\n").encode("utf-8-sig"),
        SHORT.encode("utf-16"),
        SHORT.encode("cp1252"),
        f"```yaml\n{SHORT}```\n",
        SHORT.replace(" ", "\xa0"),
        SHORT + "version: '1'",
    ],
)
def test_every_spelling_gives_the_same_job(tmp_path, content):
    assert load(tmp_path, content) == CLEAN


def test_json_and_the_command_line_give_the_same_job(tmp_path):
    assert load(tmp_path, json.dumps(CLEAN.model_dump(), indent="\t"), "job.json") == CLEAN
    assert build_job("Cafés", ["https://a.example/"], ["name", "price:number"], ["name"]) == CLEAN


def test_a_list_of_one_needs_no_brackets(tmp_path):
    text = SHORT + "compute: {{name: all, op: sum, of: {}, per: {}}}\n"
    text += "where: {{column: price, op: one_of, values: {}}}"
    bare = load(tmp_path, text.format("price", "name", "5"))
    assert bare == load(tmp_path, text.format("[price]", "[name]", "[5]"))


def test_names_stay_as_typed(tmp_path):
    job = load(tmp_path, "query: 1984\ncolumns: [no, on, 2020, 1.10, {name: null}, 'a:b:text']\nkey: 2020")
    assert [column.name for column in job.columns] == ["no", "on", "2020", "1.10", "null", "a:b"]
    assert (job.query, job.key) == ("1984", ["2020"])


def test_settings_are_read(tmp_path):
    job = load(tmp_path, "query: q\ncolumns:\n- {name: d, type: date, day_first: no, field: 2020}")
    assert job.column("d") == Column(name="d", type="date", day_first=False, field="2020")


def test_local_sources_are_beside_the_job_file(tmp_path):
    (tmp_path / "pages").mkdir()
    assert load(tmp_path, "query: q\nsources: pages").sources == [str(tmp_path.resolve() / "pages")]


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
MISTAKES = [
    ("qeury: q", "qeury: is not a known field. Did you mean 'query'?"),
    ("question: q", "Did you mean 'query'?"),
    ("key: a", "query: is missing"),
    (
        "query: q\ncolumns: [{name: a, typ: url}]",
        "columns[1].typ: is not a known field. Did you mean 'type'?",
    ),
    ("query: q\ncolumns: [a, 'b:float']", "columns[2].type: 'float' is not a type. Did you mean 'number'?"),
    ("query: q\ncolumns: [price]\nkey: prise", "key: 'prise' is not a column. Did you mean 'price'?"),
    ("query: q\ncolumns: [a, A]", "'A' is named twice"),
    ("query: q\ncolumns: [{name: a, decimal: ','}]", "Set 'type: number'"),
    ("query: q\nquery: r", "'query' is given twice"),
    ("query: q\nversion: 2", "upgrade rowcall"),
    ("query: q\nsources: prices.csv", "there is no file or folder"),
    ("query: q\nsources: ftp://a.example", "cannot be fetched"),
    ("query: q\nkey: a: b", "line 2: not valid YAML"),
    ("", "holds no job"),
    ("query: " + "[" * 600, "nested too deeply"),
    (ALIASES, "values"),
    ("#" * (MAX_JOB_MB * 2**20 + 1), "over the limit"),
]


@pytest.mark.parametrize(("content", "message"), MISTAKES, ids=[message for _, message in MISTAKES])
def test_a_mistake_gets_one_line_with_the_file_and_the_fix(tmp_path, content, message):
    with pytest.raises(BadInput) as caught:
        load(tmp_path, content)
    [line] = str(caught.value).splitlines()
    assert line.startswith(str(tmp_path / "job.yaml"))
    assert message in line


def test_a_bare_host_is_a_site_unless_a_folder_has_that_name(tmp_path):
    (tmp_path / "saved.example").mkdir()
    job = load(tmp_path, "query: q\nsources: [shop.example/list, 'localhost:8000', saved.example]")
    saved = str((tmp_path / "saved.example").resolve())
    assert job.sources == ["https://shop.example/list", "http://localhost:8000", saved]


def test_json_mistakes_and_missing_files_are_named(tmp_path):
    with pytest.raises(BadInput, match="'query' is given twice"):
        load(tmp_path, '{"query": "a", "query": "b"}', "job.json")
    with pytest.raises(BadInput, match="line 2: not valid JSON"):
        load(tmp_path, '{"query": "a",\n"key" 1}', "job.json")
    with pytest.raises(BadInput, match="cannot be read"):
        load_job(tmp_path / "absent.yaml")
