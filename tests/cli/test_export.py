import csv
import json
import os
from pathlib import Path

import openpyxl
import pytest


@pytest.fixture
def batch(model, workspace, mullwork):
    model('{"label": "=1+1"}')
    (workspace / "t.csv").write_text("id;name\n0007;Müller\n", "utf-8")
    return json.loads(mullwork("run", "react", "t", "--rows", "t.csv", "--json").stdout)


def test_a_batch_saves_its_table_outside_the_workspace(batch, workspace):
    table = Path(batch["data"]["table_path"])
    assert table.is_relative_to(os.environ["MULLWORK_HOME"])
    assert table.read_text("utf-8").splitlines()[1] == "0007,Müller,'=1+1,unchecked,not checked"
    assert [path.name for path in workspace.iterdir()] == ["t.csv"]


def test_it_writes_each_format(batch, mullwork):
    for name in ("out.csv", "out.XLSX", "out.jsonl"):
        assert mullwork("export", "last", name).exit_code == 0
    with Path("out.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["id"] == "0007"
    cell = openpyxl.load_workbook("out.XLSX").active["C2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert json.loads(Path("out.jsonl").read_text("utf-8"))["label"] == "=1+1"


def test_it_replaces_a_file_only_if_forced(batch, mullwork):
    before = Path("t.csv").read_bytes()
    done = mullwork("export", "last", "t.csv")
    assert (done.exit_code, Path("t.csv").read_bytes()) == (2, before)
    assert mullwork("export", "last", "t.csv", "--force").exit_code == 0
    assert b"verdict" in Path("t.csv").read_bytes()


def test_it_refuses_another_format_and_a_run_with_no_table(batch, mullwork):
    assert "must end in .csv" in mullwork("export", "last", "out.pdf").stderr
    mullwork("run", "react", "t")
    assert "has no table" in mullwork("export", "last", "out.csv").stderr


def test_a_limit_that_the_operator_set_does_not_grow(model, workspace, mullwork):
    endpoint = model("ok")
    Path(os.environ["MULLWORK_CONFIG"]).write_text("[budget]\ncalls = 5")
    (workspace / "t.csv").write_text("text\n" + "hello\n" * 20)
    assert mullwork("run", "react", "t", "--rows", "t.csv").exit_code == 4
    assert len(endpoint.requests) == 5


def test_a_recipe_may_name_the_table(batch, mullwork):
    Path(os.environ["MULLWORK_CONFIG"]).write_text('[recipes.label]\nuse = "react"\nrows = "t.csv"')
    assert "1 rows: 1 unchecked" in mullwork("run", "label", "t").stderr


OLDER = """
from mullwork import Record, Strategy

class Older(Strategy):
    name = "map_reduce"

    class Options(Record):
        rows: int = 1

    async def run(self, ctx):
        return f"{self.options.rows} rows"
"""


def test_a_plug_in_keeps_the_names_map_reduce_and_rows(model, workspace, mullwork):
    model("unused")
    config = Path(os.environ["MULLWORK_CONFIG"])
    (config.parent / "older.py").write_text(OLDER)
    recipe = '[recipes.wide]\nuse = "map_reduce"\nrows = 9'
    config.write_text(f'[strategies]\nmap_reduce = "older.py:Older"\n{recipe}')
    assert mullwork("run", "map_reduce", "t", "-o", "rows=3").stdout == "3 rows\n"
    assert mullwork("run", "wide", "t").stdout == "9 rows\n"
