"""The commands of docs/walkthroughs.md, run in order by a shell, as a reader would."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import openpyxl
import pytest

from mullwork import ToolCall
from mullwork.testing import FakeEndpoint
from scripted import kind_of, plan_of

ROOT = Path(__file__).parents[2]
FIXED = (ROOT / "examples/failing_repo/stats.py").read_text().replace("/ 2", "/ len(numbers)")
REFACTORED = FIXED.replace("sum(numbers) /", "total(numbers) /")
INVOICES = [
    ("Café Lumen", "CL-2041", 86.4),
    ("Müller & Söhne GmbH", "0007", 1234.5),
    ("Northern Freight Ltd", "88213", 300),
]


def respond(request):
    text, kind = request.text, kind_of(request)
    if "Fix the failing" in text:
        return f"stats.py\n```python\n{FIXED}```"
    if "use total()" in text:
        is_first = len(request.messages) == 1 and "(Try" not in text
        code = REFACTORED.replace("len(", "max(") if is_first else REFACTORED
        return f"stats.py\n```python\n{code}```"
    if found := [each for each in INVOICES if each[0] in text]:
        return json.dumps(dict(zip(("seller", "number", "total"), found[0], strict=True)))
    if kind == "plan":
        return plan_of(("List the functions.", []), ("Find their tests.", [1]))
    if kind == "step" and request.messages[-1].role != "tool":
        return ToolCall(name="search_files", arguments={"pattern": "def "})
    return "Both have tests." if "def test_total" in text else "No idea."


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    """The project afterwards, and what each walkthrough printed."""
    top = tmp_path_factory.mktemp("walk")
    shutil.copytree(ROOT / "examples", top / "clone" / "examples")
    sections = (ROOT / "docs/walkthroughs.md").read_text("utf-8").split("\n## ")[1:]
    blocks = ("".join(re.findall(r"```sh\n(.*?)```", each, re.DOTALL)) for each in sections)
    env = {k: v for k, v in os.environ.items() if not k.startswith(("MULLWORK_", "OPENAI_"))}
    env |= {"MULLWORK_HOME": str(top / "home"), "MULLWORK_CONFIG": str(top / "config.toml")}
    env["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), env["PATH"]])
    with FakeEndpoint(respond) as endpoint:
        done = subprocess.run(
            ["sh", "-ec", "echo @@@\n".join(blocks)],
            env=env | endpoint.env,
            cwd=top / "clone",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    assert done.returncode == 0, done.stdout
    return top / "shop", done.stdout.split("@@@\n")


def test_all_four_end_as_the_page_says(walked):
    shop, (fix, refactor, table, research) = walked
    assert "+    return sum(numbers) / len(numbers)" in fix and "(verified)" in fix
    assert "on repair 2" in refactor and "(verified)" in refactor
    assert (shop / "stats.py").read_text() == REFACTORED
    assert "3 files: 3 verified" in table
    rows = list(openpyxl.load_workbook(shop / "invoices.xlsx").active.values)
    assert [row[1:5] for row in rows[1:]] == [(*each, "verified") for each in INVOICES]
    assert "Both have tests.\nunchecked" in research and list(shop.glob("mullwork-*.html"))
