import json

import pytest

import sample_documents as make
from mullwork.testing import FakeEndpoint
from mullwork_server.compare.expected import Expected


@pytest.mark.parametrize(
    ("case", "answer", "right"),
    [
        ({"expected": "NYC", "accepted": ["New York"]}, "Answer: New York", True),
        ({"accepted": "NYC | New York"}, "nyc", True),
        ({"accepted": "NYC | New York"}, "York", False),
        ({"expected": [1, 2]}, "1", False),
        ({"expected": 3.14, "tolerance": 0.01}, "It is about 3.1416.", True),
        ({"expected": 3.14, "tolerance": 0.001}, "It is about 3.1416.", False),
        ({"expected": "200", "tolerance": "1%"}, "$202", True),
        ({"expected": "200", "tolerance": "1%"}, "$203", False),
        ({"expected": {"a": 1, "b": "x"}, "tolerance": "0,5"}, '{"a": 1.5, "b": "X"}', True),
        ({"expected": {"a": 1}, "tolerance": 1}, '{"a": 1, "b": 2}', False),
        ({"expected": "19,99", "tolerance": "0,01"}, "It is 19.995.", True),
        ({"expected": "1.2345E+03"}, "1234.5", True),
        ({"expected.a": "1.234,50"}, '{"a": 1234.5}', True),
        ({"expected.a.b": "1"}, '{"a": {"b": 1}, "c": 2}', True),
        ({"expected.id": "0007", "tolerance": 1}, '{"id": 7}', False),
        ({"expected.a": 1, "expected.b": 1, "tolerance.a": 1}, '{"a": 2, "b": 2}', False),
        ({"expected.a": None}, '{"a": "invented"}', False),
        ({"expected.a": None}, "no JSON", False),
    ],
)
def test_what_a_case_accepts(case, answer, right):
    assert Expected.read(case).is_met_by(answer, (), "") is right


def test_a_number_within_the_tolerance_counts_though_the_task_has_it():
    expected = Expected.read({"expected": 100, "tolerance": "2%"})
    assert expected.is_met_by("It is 101.", (), "Which is larger, 7 or 101?")


ROWS = [
    ["ID", "text", "model", "Expected.total", "expected.vendor", "accepted.vendor"],
    ["a", "Acme bills 12.50", "T-800", "12.50", "Acme Ltd", "Acme"],
    ["b", "Bolt bills 3", "T-900", "3", "Bolt", ""],
]


@pytest.mark.parametrize("name", ["cases.csv", "cases.xlsx"])
def test_rows_under_one_task_get_a_score_for_each_field(project, name):
    project.file = project.file.with_name(name)
    text = "\n".join(map(";".join, ROWS))
    project.file.write_bytes(make.workbook(S=ROWS) if "xlsx" in name else text.encode())
    flags = ("--task", "Extract.", "--args", '{"tolerance": 0.01}', "-s", "react")
    with FakeEndpoint('{"total": 12.51, "vendor": "Acme"}') as endpoint:
        report, shown = project.report(endpoint, *flags), project.compare(endpoint, *flags).stdout
    half = {"right": 1, "cases": 2}
    assert report["strategies"][0]["fields"] == {"total": half, "vendor": half}
    assert [(run["case"], run["solved"]) for run in report["runs"][::3]] == [
        ("a", True),
        ("b", False),
    ]
    assert "vendor       1/2  1/2  1/2" in shown
    prompts = "".join(request.text for request in endpoint.requests)
    assert "model: T-800" in prompts and "Ltd" not in prompts


def test_extra_columns_reach_the_report_and_no_model(project):
    project.file = project.file.with_name("cases.csv")
    check = json.dumps({"regex": "4"}).replace('"', '""')
    project.file.write_text(f'Task,check,expected,notes\n6 x 7?,"{check}",42,hush\n1 + 1?,,2,\n')
    with FakeEndpoint("42") as endpoint:
        done = project.compare(endpoint, "--json", "-s", "react")
    first = json.loads(done.stdout)["runs"][0]
    assert (first["extra"], first["verdict"]) == ({"notes": "hush"}, "verified")
    assert "No model sees these columns: notes." in done.stderr
    assert not any("hush" in request.text for request in endpoint.requests)
