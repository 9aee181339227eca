"""What others build on: the layers, the public names and the installed package."""

import ast
import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import import_module
from pathlib import Path

import pytest
from pydantic import BaseModel

import mullwork
import mullwork.testing
from mullwork.catalog import BUILT_IN
from mullwork.testing import FakeEndpoint

ROOT = Path(__file__).parents[2]
SNAPSHOT = Path(__file__).with_name("public_names.json")
DOCUMENTED = [
    "mullwork.models.Models",
    "mullwork.models.probe",
    "mullwork.plan.Plan",
    "mullwork.rag.Rag",
    "mullwork.react.ReAct",
    "mullwork.retry.Retry",
    "mullwork.route.Route",
    "mullwork.route.Specialist",
    "mullwork.self_correct.Exemplar",
    "mullwork.self_correct.SelfCorrect",
    "mullwork.tree_search.TreeSearch",
    "mullwork.vote.Vote",
    "mullwork_server.config.load_config",
    "mullwork_server.terminal.tree.print_trace",
]
"""Public too: what docs and examples import, and the strategies' paths."""
FOR_THE_ENGINE = [
    "mullwork.Context.of",
    "mullwork.Pool.__init__",
    "mullwork.Context.apart",
    "mullwork.Context.take_turn",
    "mullwork.Context.model_set",
    "mullwork.Context.add_to_record",
    "mullwork.Stream.__init__",
]


def script(name):
    return shutil.which(name, path=sysconfig.get_path("scripts")) or name


def test_imports_point_one_way():
    done = subprocess.run([script("lint-imports"), "--no-cache"], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def parameters(name, function):
    """A fact for each parameter: its place if it has one, and whether it may be left out."""
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        where = "keyword" if each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD) else place
        required = each.default is each.empty and "VAR" not in each.kind.name
        yield f"{name}({each.name}: {where}){' required' if required else ''}"


def members(name, kind):
    for base in kind.__mro__:
        if base.__module__.startswith("mullwork"):
            for key in [*vars(base), *inspect.get_annotations(base)]:
                value = vars(base).get(key)
                if f"{name}.{key}" in FOR_THE_ENGINE:
                    continue
                if inspect.isfunction(value) and (key == "__init__" or key[0] != "_"):
                    yield from parameters(f"{name}.{key}", value)
                elif key[0] != "_" and not key.startswith("model_"):
                    field = issubclass(kind, BaseModel) and kind.model_fields.get(key)
                    yield f"{name}.{key}{' required' if field and field.is_required() else ''}"


def public_facts():
    exported = [f"{m.__name__}.{key}" for m in (mullwork, mullwork.testing) for key in m.__all__]
    facts = set()
    for name in [*exported, *DOCUMENTED]:
        module, _, key = name.rpartition(".")
        value = getattr(import_module(module), key)
        facts.add(name)
        if name in DOCUMENTED and key in mullwork.__all__:
            assert value is getattr(mullwork, key)
            continue
        if inspect.isclass(value):
            facts.update(members(name, value))
        elif inspect.isfunction(value):
            facts.update(parameters(name, value))
    return facts


def test_docs_and_examples_import_only_public_names():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.py")]
    text = "\n".join(page.read_text("utf-8") for page in pages)
    imports = re.findall(r"^from (mullwork\S*) import (.+)", text, re.MULTILINE)
    names = {f"{module}.{name}" for module, listed in imports for name in listed.split(", ")}
    assert names and names <= set(json.loads(SNAPSHOT.read_text()))


def test_the_built_in_strategies_need_only_what_a_plug_in_can_import():
    text_details = {"ENTITY", "PASSAGE_LENGTH", "UNSPACED", "hide_quoted", "unknown_name"}
    text_details |= {"compile_schema", "digest", "estimate_images", "share_read", "split"}
    imported = set()
    for strategy in BUILT_IN:
        path = Path(inspect.getfile(strategy))
        for file in path.parent.rglob("*.py") if path.stem == "strategy" else [path]:
            for node in ast.walk(ast.parse(file.read_text("utf-8"))):
                engine = r"mullwork\.(core|parsing|workspace|checks|models|tools)\b"
                if isinstance(node, ast.ImportFrom) and re.match(engine, node.module):
                    imported.update(alias.name for alias in node.names)
    # The track record's shape is not promised, so that its estimates can be improved.
    records = {*vars(import_module("mullwork.core.types.track_record")), "Turn", "Amount", "PARTS"}
    assert "Prompt" in imported
    assert imported - text_details - records <= set(mullwork.__all__)


def test_public_classes_have_docstrings():
    classes = filter(inspect.isclass, (getattr(mullwork, name) for name in mullwork.__all__))
    assert [kind for kind in classes if not vars(kind).get("__doc__")] == []


def test_the_public_names_only_grow():
    """After adding a name, run this file as a script to add it to the snapshot."""
    released, now = set(json.loads(SNAPSHOT.read_text())), public_facts()
    assert not released - now, "these were public and are gone or changed"
    assert not now - released, "these are new: a new required one on an old name is a break"


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([script("uv"), "build", "-q", "--wheel", "-o", folder, ROOT], check=True)
    return {"wheel": str(next(folder.glob("*.whl"))), "git": f"git+{ROOT.as_uri()}"}


@pytest.mark.outside
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["pip", "uvx"])
def test_an_installed_copy_runs_the_main_job_outside_the_checkout(
    sources, source, installer, tmp_path
):
    if installer == "pip":
        subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
        scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
        install = [scripts / "pip", "install", "-q", "--no-compile", sources[source]]
        subprocess.run(install, check=True, cwd=tmp_path)
        assert list(tmp_path.glob("env/**/mullwork/py.typed"))
        command = [scripts / "mullwork"]
    else:
        command = [script("uvx"), "-q", "-p", sys.executable, "--from", sources[source], "mullwork"]
    check = json.dumps({"python": "assert double(2) == 4"})
    with FakeEndpoint("def double(n):\n    return 2 * n") as endpoint:
        settings = {"env": os.environ | endpoint.env, "cwd": tmp_path, "check": True}
        run = [*command, "run", "plan", "Write double.", "--check", check, "--json"]
        result = json.loads(subprocess.run(run, stdout=subprocess.PIPE, **settings).stdout)
        subprocess.run([*command, "trace", "last", "--html", "--output", "t.html"], **settings)
    assert result["verdict"] == "verified"
    assert result["run_id"] in (tmp_path / "t.html").read_text("utf-8")


if __name__ == "__main__":
    known = set(json.loads(SNAPSHOT.read_text())) if SNAPSHOT.exists() else set()
    SNAPSHOT.write_text(json.dumps(sorted(known | public_facts()), indent=0) + "\n")
