import json

import pytest

from mullwork_server.config import load_config

INSTALLED = {
    ".venv/bin": "python pytest ruff flake8 pylint mypy pyright",
    "node_modules/.bin": "eslint tsc",
    "path": "go cargo-clippy",
}
RUFF = ".venv/bin/ruff check --no-fix --no-fix-only --output-format=concise"
CI = ".github/workflows/ci.yml"


@pytest.fixture
def init(mullwork, tmp_path, monkeypatch):
    """Every tool is installed, so only the repository's files decide."""
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    for folder, names in INSTALLED.items():
        (tmp_path / folder).mkdir(parents=True)
        for name in names.split():
            (tmp_path / folder / name).touch(0o755)

    def run(files, flags=("--yes", "--test", "pytest"), typed=None):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        mullwork("init", "--workspace", str(tmp_path), *flags, typed=typed)
        commands = load_config().workspaces[str(tmp_path)].commands
        return {name: " ".join(c.run) for name, c in commands.items() if name != "test"}

    return run


def scripts(**named):
    listed = {name.replace("_", ":"): script for name, script in named.items()}
    return {"package.json": json.dumps({"scripts": listed})}


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"pyproject.toml": "[tool.ruff.lint]"}, {"lint": RUFF}),
        ({".pre-commit-config.yaml": "- id: ruff"}, {"lint": RUFF}),
        ({"ruff.toml": "", ".flake8": ""}, {"lint": RUFF, "flake8": ".venv/bin/flake8"}),
        (
            {"setup.cfg": "[flake8]\nextend-exclude = a,\n b", ".venv/pyvenv.cfg": ""},
            {"lint": ".venv/bin/flake8 --extend-exclude=a,b,./.venv"},
        ),
        ({".pylintrc": "[MAIN]", "src/a/b.py": ""}, {"lint": ".venv/bin/pylint src"}),
        ({"pyproject.toml": "[tool.mypy]\nfiles = ['a']"}, {"types": ".venv/bin/mypy"}),
        (
            {"mypy.ini": "[mypy]", "shop/__init__.py": "", "tests/__init__.py": ""},
            {"types": ".venv/bin/mypy shop"},
        ),
        (
            {"pyrightconfig.json": "{}"},
            {"types": ".venv/bin/pyright --pythonpath .venv/bin/python"},
        ),
        ({"tsconfig.json": "{}"}, {"types": "node_modules/.bin/tsc --noEmit"}),
        ({"tsconfig.json": '{"references": [{}]}'}, {"types": "node_modules/.bin/tsc --build"}),
        (
            {"yarn.lock": "", **scripts(lint="eslint src", typecheck="tsc -p .")},
            {"lint": "yarn run lint", "types": "yarn run typecheck"},
        ),
        (
            scripts(lint="run-p lint:*", lint_js="CI=1 npx eslint .", lint_css="stylelint '*.css'"),
            {"lint": "npm run lint"},
        ),
        (scripts(lint="eslint --fix", lint_check="eslint"), {"lint": "npm run lint:check"}),
        ({"go.mod": "", "Makefile": "lint:\n\t$(GO) vet ./..."}, {"lint": "go vet ./..."}),
        (
            {"Cargo.toml": "[package]", CI: "- run: cargo clippy --fix"},
            {"lint": "cargo clippy --offline --message-format=short -- --deny=warnings"},
        ),
    ],
)
def test_the_tools_that_a_repository_uses_are_found(init, files, commands):
    assert init(files) == commands


@pytest.mark.parametrize(
    "files",
    [
        {"go.mod": "", "Cargo.toml": "[package]", "pyproject.toml": "[tool]\nruff = 1\nmypy = 'a'"},
        {"pyproject.toml": "[tool.ruff.format]", CI: "- run: ruff format\n- id: ruff-format"},
        {CI: "# mypy\n- run: pip install flake8", "Makefile": "\trm -r .mypy_cache .ruff_cache"},
        {"pyproject.toml": "[", "setup.cfg": "flake8", "package.json": '{"scripts": []}'},
    ],
)
def test_a_tool_that_is_only_installed_is_not_added(init, files):
    assert init(files) == {}


def test_a_tool_that_is_not_installed_is_not_added(init, tmp_path):
    (tmp_path / ".venv/bin/mypy").unlink()
    assert init({"mypy.ini": "[mypy]"}) == {}


@pytest.mark.parametrize(
    "named",
    [
        {"lint": "eslint . --fix"},
        {"lint": "eslint . && prettier -w ."},
        {"lint": "biome check --write"},
        {"lint": "npm run js -- --fix", "js": "eslint ."},
        {"lint": "yarn js", "js": "eslint . '--fix'"},
        {"lint": "run-s lint:*", "lint_js": "eslint .", "lint_fix": "eslint --fix"},
        {"lint": "eslint .", "prelint": "prettier --write ."},
        {"lint": "vue-cli-service lint"},
        {"lint": "./lint.sh"},
        {"lint": "eslint . || true"},
        {"lint": "npm run lint"},
        {"lint": "eslint '"},
    ],
)
def test_a_script_that_may_rewrite_files_or_hide_a_failure_is_passed_over(init, named):
    found = init({"eslint.config.js": "", **scripts(**named)})
    assert found == {"lint": "node_modules/.bin/eslint ."}


def test_a_configured_workspace_gains_them_only_when_asked(init):
    files = {"ruff.toml": ""}
    assert init(files, ["--yes", "--test", "none"]) == {}
    assert init(files, ["--yes", "--test", "pytest", "--no-linters"]) == {}
    assert init(files, ["--yes"]) == {}
    assert init(files, ["--yes", "--linters"]) == {"lint": RUFF}


@pytest.mark.parametrize(("terminal", "commands"), [(True, {}), (False, {"lint": RUFF})])
def test_only_a_terminal_is_asked(init, monkeypatch, terminal, commands):
    monkeypatch.setattr("mullwork_server.setup.questions.on_a_terminal", lambda: terminal)
    flags = ["--model", "m", "--base-url", "http://127.0.0.1:9", "--api-key-env", "KEY"]
    flags += ["--test", "pytest", "--host", "codex"]
    assert init({"ruff.toml": ""}, flags, typed="n\n") == commands
