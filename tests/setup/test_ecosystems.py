import re

import pytest

from mullwork_server.config import load_config

NPM = {"package.json": '\ufeff{"scripts": {"test": "jest"}}'}
HARMFUL = [
    "-p",
    "--config=x",
    "-exec=sh",
    "../x",
    "a/../../x",
    "/etc",
    "@file",
    "a b",
    "A=b",
    "a\n",
]


@pytest.fixture
def detected(mullwork, tmp_path, monkeypatch):
    def detect(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        monkeypatch.setenv("PATH", "")
        mullwork("init", "--yes", "--workspace", str(tmp_path))
        return load_config().workspaces[str(tmp_path)].commands.get("test")

    return detect


@pytest.mark.parametrize(
    ("files", "line", "selector"),
    [
        ({"test_a.py": ""}, "pytest -q", "tests/test_a.py::test_b[1-x]"),
        ({"pyproject.toml": "[tool.pytest]", **NPM}, "pytest -q", "./tests"),
        ({"manage.py": ""}, "python manage.py test", "shop.tests.Cart"),
        ({"test_a.py": "", **NPM}, "npm test --", "src/a.test.ts"),
        ({"pnpm-lock.yaml": "", **NPM}, "pnpm test", "src/a.test.ts"),
        ({"Cargo.toml": ""}, "cargo test --offline", "cart::adds"),
        ({"go.mod": ""}, "go test ./...", "-run=TestCart"),
        ({"pom.xml": ""}, "mvn --offline --quiet test", "-Dtest=Cart#adds"),
        ({"pom.xml": "", "mvnw": ""}, "./mvnw --offline --quiet test", "-Dtest=Cart"),
        ({"gradlew": ""}, "./gradlew --offline test", "--tests=shop.Cart"),
        ({"Shop.sln": ""}, "dotnet test --no-restore", "--filter=Cart"),
        ({".rspec": "", "Rakefile": ""}, "bundle exec rspec", "spec/a_spec.rb:12"),
        ({"Makefile": "all:\ntest: all\n"}, "make test", None),
    ],
)
def test_the_test_command_is_found_and_takes_only_selectors(detected, files, line, selector):
    command = detected(files)
    assert " ".join(command.run) == line
    assert re.fullmatch(command.allow_args, selector) if selector else not command.allow_args
    assert not [arg for arg in HARMFUL if re.fullmatch(command.allow_args or "", arg)]


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": '{"scripts": {"test": "echo Error: no test specified"}}'},
        {"package.json": "{", "Makefile": "test := 1"},
    ],
)
def test_none_is_made_up(detected, files):
    assert detected(files) is None
