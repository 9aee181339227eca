import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from mullwork_server.cli import main


class Project:
    """A cases file, a config and the command."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / "cases.jsonl"
        self.config = Path(os.environ["MULLWORK_CONFIG"])

    def write(self, *cases):
        lines = (case if isinstance(case, str) else json.dumps(case) for case in cases)
        self.file.write_text("\n".join(lines) + "\n", encoding="utf-8")

    def compare(self, endpoint, *flags, **variables):
        arguments = ["compare", str(self.file), *flags]
        env = endpoint.env | variables
        return CliRunner().invoke(main, arguments, env=env, catch_exceptions=False)

    def report(self, endpoint, *flags, **variables):
        done = self.compare(endpoint, "--json", *flags, **variables)
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout)

    def solved(self, endpoint, *flags, **variables):
        standings = self.report(endpoint, *flags, **variables)["strategies"]
        return {each["strategy"]: each["solved"] for each in standings}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
