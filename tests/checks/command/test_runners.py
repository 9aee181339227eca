"""What every test runner's report must support, shown with the real runner on a tiny project.

Each project has three tests, in this order: `older` always fails, `average` fails until the fix,
and `total` passes. Each command is one that would stop at the first failure.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

from mullwork.checks.command import Commands, trial
from mullwork.core.types.check import Candidate, Check
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import Task
from mullwork.sandbox import Command, Sandbox
from mullwork.workspace import Workspace
from mullwork.workspace.edits.diff import changes_of

FIX, REGRESSION = ("/ 3", "/ 2"), ("x + y", "x - y")
MESSAGE = "not the mean"


@dataclass(frozen=True)
class Kit:
    """A project and its command. A pair of strings is an edit: the old text and the new."""

    run: str
    files: dict[str, str]
    """The first is the source, and the second holds the `total` test."""
    select: str
    ids: tuple[str, str, str]
    skip: tuple[str, str]
    vanish: tuple[str, str]
    exit: tuple[str, str]
    missing: tuple[str, str]
    """Makes the second file need a package named absent."""
    cure: tuple[str, str]
    """Makes `older` pass, in whichever file has it."""
    report: str | None = None
    npm: str = ""
    pip: str = ""
    needs: tuple[str, ...] = ()
    """Programs, or files by their absolute paths."""
    env: dict[str, str] = field(default_factory=dict)


PYTHON = shlex.quote(sys.executable)
PYTEST = Kit(
    run=f"{PYTHON} -m pytest -q -x",
    files={
        "stats.py": "def average(a, b):\n    return (a + b) / 3\n\n"
        "def total(x, y):\n    return x + y\n",
        "test_stats.py": f"""import unittest, stats
class Stats(unittest.TestCase):
    def test_an_older(self): self.fail("older")
    def test_average(self): self.assertEqual(stats.average(2, 4), 3, "{MESSAGE}")
    def test_total(self): self.assertEqual(stats.total(2, 4), 6)
""",
    },
    select="test_stats.py::Stats::test_average",
    ids=tuple(f"test_stats.py::Stats::test_{name}" for name in ("an_older", "average", "total")),
    skip=("    def test_total", "    @unittest.skip('')\n    def test_total"),
    vanish=("def test_total", "def total"),
    exit=("def average", "import os\nos._exit(0)\ndef average"),
    missing=("import unittest", "import absent, unittest"),
    cure=('self.fail("older")', "pass"),
)
DOTTED = tuple(f"test_stats.Stats.test_{name}" for name in ("an_older", "average", "total"))
UNITTEST = replace(PYTEST, run=f"{PYTHON} -m unittest -f", select=DOTTED[1], ids=DOTTED)


def javascript(run, select, imports="", joint=" ", test="stats.test.js", **settings):
    cases = f"""{imports}const assert = require("assert"), stats = require("./stats.js");
describe("stats", () => {{
  it("older", () => assert.fail("older"));
  it("average", () => assert.equal(stats.average(2, 4), 3, "{MESSAGE}"));
  it("total", () => assert.equal(stats.total(2, 4), 6));
}});
"""
    source = "exports.average = (a, b) => (a + b) / 3;\nexports.total = (x, y) => x + y;\n"
    return Kit(
        run=run,
        files={"stats.js": source, test: cases, "a.test.js": f'{imports}it("a", () => {{}});'},
        select=select,
        ids=tuple(f"stats{joint}{name}" for name in ("older", "average", "total")),
        skip=('it("total"', 'it.skip("total"'),
        vanish=('it("total"', 'void ("total"'),
        exit=("exports.average", "process.exit(0);\nexports.average"),
        missing=('require("assert")', 'require("absent")'),
        cure=('assert.fail("older")', "{}"),
        needs=("node", "npm"),
        **settings,
    )


JEST = javascript("node_modules/.bin/jest --bail -i", "-t=average", npm="jest@30")
VITEST = javascript(
    "node_modules/.bin/vitest run --globals --bail 1", "-t=average", joint=" > ", npm="vitest@4"
)
MOCHA = javascript("node_modules/.bin/mocha -b '*.test.js'", "--grep=average", npm="mocha@12")
NODE = javascript(
    "node --test",
    "--test-name-pattern=average",
    'const { describe, it } = require("node:test");\n',
    " > ",
)
OLD_NODE = os.environ.get("MULLWORK_TEST_NODE_20", "/set/MULLWORK_TEST_NODE_20/to/its/program")

GO = Kit(
    run="go test -failfast ./...",
    files={
        "stats.go": "package stats\n\nfunc Average(a, b int) int { return (a + b) / 3 }\n"
        "func Total(x, y int) int { return x + y }\n",
        "stats_test.go": f"""package stats
import "testing"
func TestOlder(t *testing.T) {{ panic("older") }}
func TestAverage(t *testing.T) {{ if Average(2, 4) != 3 {{ t.Fatal("{MESSAGE}") }} }}
func TestTotal(t *testing.T) {{ if Total(2, 4) != 6 {{ t.Fail() }} }}
""",
        "go.mod": "module example.test/stats\n\ngo 1.20\n",
        "untested/doc.go": "package untested\n",
    },
    select="-run=TestAverage",
    ids=("TestOlder", "TestAverage", "TestTotal"),
    skip=("if Total", "t.Skip(); if Total"),
    vanish=("func TestTotal", "func total"),
    exit=("package stats\n", 'package stats\nimport "os"\nfunc init() { os.Exit(0) }\n'),
    missing=('import "testing"', 'import "testing"\nimport _ "example.test/absent"'),
    cure=('panic("older")', ""),
    needs=("go",),
    env={"GOPROXY": "off"},
)

CRATE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
CARGO = Kit(
    run="cargo test -q --offline --workspace",
    files={
        "stats/src/lib.rs": "pub fn average(a: i32, b: i32) -> i32 { (a + b) / 3 }\n"
        "/// ```\n/// stats::total(1, 1);\n/// ```\n"
        "pub fn total(x: i32, y: i32) -> i32 { x + y }\n",
        "stats/tests/sums.rs": "#[test] fn total() { assert_eq!(stats::total(2, 4), 6) }\n",
        "stats/tests/means.rs": "#[test] fn average() "
        f'{{ assert_eq!(stats::average(2, 4), 3, "{MESSAGE}") }}\n',
        "stats/Cargo.toml": CRATE.format("stats"),
        "early/src/lib.rs": '#[test] fn older() { panic!("older") }\n',
        "early/Cargo.toml": CRATE.format("early"),
        "Cargo.toml": '[workspace]\nmembers = ["early", "stats"]\nresolver = "2"\n',
    },
    select="average",
    ids=("older", "average", "total"),
    skip=("#[test]", "#[test] #[ignore]"),
    vanish=("#[test]", ""),
    exit=("{ (a + b)", "{ std::process::exit(0); (a + b)"),
    missing=("", ""),
    cure=('panic!("older")', ""),
    needs=("cargo",),
)


def maven():
    """With Debian's packages, so that nothing is downloaded."""
    repository = "/usr/share/maven-repo"
    plugins = "resources-plugin:3.3.0 compiler-plugin:3.10.1 surefire-plugin:2.22.3"

    def pom(name, body):
        return (
            "<project><modelVersion>4.0.0</modelVersion>"
            f"{coordinates(f'shop:{name}:1')}{body}</project>"
        )

    def coordinates(text):
        tags = zip(("groupId", "artifactId", "version"), text.split(":"), strict=True)
        return "".join(f"<{tag}>{value}</{tag}>" for tag, value in tags)

    def test(name, body):
        return f"import org.junit.*;\npublic class {name} {{\n{body}\n}}\n"

    used = (coordinates(f"org.apache.maven.plugins:maven-{each}") for each in plugins.split())
    parent = f"<parent>{coordinates('shop:all:1')}</parent>"
    stale = '<testsuite><testcase classname="Gone" name="stale"><failure/></testcase></testsuite>'
    return Kit(
        run=f"mvn --offline -q -Dmaven.repo.local={repository} test",
        files={
            "stats/src/main/java/Stats.java": "class Stats {\n"
            "static int average(int a, int b) { return (a + b) / 3; }\n"
            "static int total(int x, int y) { return x + y; }\n}\n",
            "stats/src/test/java/StatsTest.java": test(
                "StatsTest",
                "@Test public void average() "
                f'{{ assert Stats.average(2, 4) == 3 : "{MESSAGE}"; }}\n'
                "@Test public void total() { assert Stats.total(2, 4) == 6; }",
            ),
            "stats/pom.xml": pom("stats", parent),
            "stats/target/surefire-reports/TEST-Gone.xml": stale,
            "early/src/test/java/EarlyTest.java": test(
                "EarlyTest", "@Test public void older() { assert false; }"
            ),
            "early/pom.xml": pom("early", parent),
            "pom.xml": pom(
                "all",
                "<packaging>pom</packaging>"
                "<modules><module>early</module><module>stats</module></modules>"
                "<properties><maven.compiler.source>8</maven.compiler.source>"
                "<maven.compiler.target>8</maven.compiler.target></properties>"
                f"<dependencies><dependency>{coordinates('junit:junit:4.x')}</dependency>"
                "</dependencies>"
                f"<build><plugins>{''.join(f'<plugin>{p}</plugin>' for p in used)}"
                "</plugins></build>",
            ),
        },
        select="-Dtest=StatsTest#average",
        ids=("EarlyTest.older", "StatsTest.average", "StatsTest.total"),
        skip=("@Test public void total", "@Ignore @Test public void total"),
        vanish=("@Test public void total", "public void total"),
        exit=("class Stats {", "class Stats { static { System.exit(0); }"),
        missing=("", ""),
        cure=("assert false;", ""),
        env={"MAVEN_OPTS": "-XX:TieredStopAtLevel=1"},
        needs=("mvn", f"{repository}/org/apache/maven/plugins/maven-surefire-plugin/2.22.3"),
    )


MAVEN_FORKED = maven()
# Debian's Surefire waits ten seconds for each JVM that it forks.
MAVEN = replace(MAVEN_FORKED, run=f"{MAVEN_FORKED.run} -DforkCount=0")

KITS = {
    "pytest": PYTEST,
    "unittest": UNITTEST,
    "junit": replace(
        PYTEST, run=f"{PYTEST.run} --junitxml=out/a.xml", report="out/*.xml", ids=DOTTED
    ),
    "jest": JEST,
    "vitest": VITEST,
    "mocha": MOCHA,
    "node": NODE,
    "go": GO,
    "cargo": CARGO,
    "maven": MAVEN,
}
VARIANTS = {
    "xdist": replace(PYTEST, run=f"{PYTEST.run} -n 2"),
    "stepwise": replace(PYTEST, run=f"{PYTHON} -m pytest --stepwise"),
    "pytest6": replace(PYTEST, run=".venv/bin/pytest -x", pip="pytest==6.2.5"),
    "pytest7": replace(PYTEST, run=".venv/bin/pytest -x", pip="pytest==7.0.1"),
    "jest27": replace(JEST, npm="jest@27"),
    "vitest1": replace(VITEST, npm="vitest@1"),
    "mocha5": replace(MOCHA, npm="mocha@5"),
    "mocha10_parallel": replace(MOCHA, run=f"{MOCHA.run} --parallel -j 2", npm="mocha@10"),
    "maven_forked": MAVEN_FORKED,
    "node20": replace(NODE, run=f"{OLD_NODE} --test", needs=(OLD_NODE,)),
}
EVERY = KITS | VARIANTS


def kits(*names):
    """Those that need more than Python are left to .ci/run."""
    outside = {name for name in names if EVERY[name].needs or EVERY[name].pip}
    params = [pytest.param(n, marks=[pytest.mark.outside] * (n in outside)) for n in names]
    return pytest.mark.parametrize("shop", params, indirect=True)


class Shop:
    """A kit's project. Its path and that of the scratch folder have a space in them."""

    def __init__(self, kit, folder):
        self.kit, self.root, self.scratch = kit, folder / "the shop", folder / "the scratch"
        self.source, self.tests, *_ = kit.files
        self.sandbox = Sandbox()
        if not self.root.exists():
            self.root.mkdir(parents=True)
            self._install()
        for path, text in kit.files.items():
            self.write(path, text)

    def _install(self):
        uv = [sys.executable, "-m", "uv", "-q"]
        if self.kit.npm:
            npm = ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit"]
            subprocess.run([*npm, self.kit.npm], cwd=self.root, check=True)
        if self.kit.pip:
            subprocess.run([*uv, "venv", "-p", sys.executable], cwd=self.root, check=True)
            install = [*uv, "pip", "install", "-p", ".venv", self.kit.pip]
            subprocess.run(install, cwd=self.root, check=True)

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def edited(self, path, *edits):
        text = self.kit.files[path]
        for old, new in edits:
            assert old in text
            text = text.replace(old, new, 1)
        return {path: text}

    def _commands(self, run):
        kit = self.kit
        command = Command(
            run=shlex.split(run or kit.run),
            allow_args=".*",
            report=kit.report,
            env=kit.env,
            readable=[sys.prefix, sys.base_prefix],
            timeout=600,
        )
        return Commands(Workspace(self.root), {"test": command}, self.sandbox, self.scratch)

    def _task(self, *edit):
        return Task(text="", files=Workspace(self.root).read([], [self.source, *edit]))

    def checker(self, *edit, select=None):
        check = Check(command="test", args=[select or self.kit.select])
        return self._commands(None).checker(check, self._task(*edit), {})

    async def run(self, run=None, edits=None):
        task = self._task(self.tests)
        runner = self._commands(run).runner("test", task, {})
        return await runner.run(changes_of(edits or {}, task.files))

    def assert_complete(self, report):
        """The three tests are there with their results, and nothing else went wrong."""
        older, average, total = self.kit.ids
        failures = sorted(test.name for test in report.failures)
        assert failures == sorted([older, average]), report.ended.output
        assert total in [test.name for test in report.having("passed")]
        assert any(MESSAGE in result.message for result in report.tests.values())


@pytest.fixture
def shop(request, tmp_path_factory, monkeypatch):
    kit = EVERY[request.param]
    for need in ("bwrap", *kit.needs):
        if not (Path(need).exists() if "/" in need else shutil.which(need)):
            pytest.skip(f"{need} is not installed")
    monkeypatch.setattr(trial, "MAX_RERUN_SECONDS", 0)  # Nothing here is flaky.
    # The tests of one kit share its installed packages and its build cache.
    folder = tmp_path_factory.getbasetemp() / "runners" / request.param
    monkeypatch.setattr("mullwork.sandbox.build_cache.store_path", lambda: folder / "cache")
    return Shop(kit, folder)


@kits(*KITS)
async def test_only_a_right_fix_passes(shop):
    kit, checker = shop.kit, shop.checker(shop.tests)
    older, average, total = kit.ids
    fixed = shop.edited(shop.source, FIX)

    async def judge(edits):
        return await checker.run(Candidate("", edits))

    baseline = await checker.baseline()
    assert not baseline.passed and MESSAGE in baseline.output, baseline
    right = await judge(fixed)
    assert right.outcome == "passed" and "not checked" not in right.summary, right
    expected = {"fixed": [average], "broken": [], "still_failing": [older], "added": []}
    assert right.data["tests"] == expected

    wrong = await judge(shop.edited(shop.source, ("/ 3", "/ 6")))
    assert wrong.outcome == "failed" and MESSAGE in wrong.feedback, wrong
    for edits in (
        shop.edited(shop.source, FIX, REGRESSION),
        fixed | shop.edited(shop.tests, kit.skip),
        fixed | shop.edited(shop.tests, kit.vanish),
    ):
        result = await judge(edits)
        assert result.outcome == "failed" and total in result.summary, result
        assert result.data["tests"]["broken"] == [total]
    assert (await judge(shop.edited(shop.source, kit.exit))).outcome == "failed"


@kits(*KITS)
async def test_a_baseline_that_does_not_load_can_be_fixed_but_not_by_exiting(shop):
    for path, text in shop.kit.files.items():
        shop.write(path, text.replace(*shop.kit.cure))
    shop.write(shop.source, shop.edited(shop.source, ("/ 3", "/ / 3"))[shop.source])
    checker = shop.checker()
    assert not (await checker.baseline()).passed
    result = await checker.run(Candidate("", shop.edited(shop.source, FIX)))
    assert result.outcome == "passed", result
    assert shop.kit.ids[1] in result.data["tests"]["fixed"]
    result = await checker.run(Candidate("", shop.edited(shop.source, shop.kit.exit)))
    assert result.outcome == "failed", result


@kits(*VARIANTS)
async def test_other_versions_and_modes_report_alike(shop):
    shop.assert_complete(await shop.run())


@pytest.mark.parametrize(
    ("shop", "launcher"),
    [
        ("pytest", "make"),
        ("unittest", "sh"),
        *(
            pytest.param(kit, launcher, marks=pytest.mark.outside)
            for launcher, names in {
                "npm": ("pytest", "jest", "vitest", "node"),
                "make": ("mocha", "go", "maven"),
                "sh": ("node", "cargo"),
            }.items()
            for kit in names
        ),
    ],
    indirect=["shop"],
)
async def test_a_failure_does_not_hide_a_scripts_next_step(shop, launcher):
    if not shutil.which(launcher):
        pytest.skip(f"{launcher} is not installed")
    line = f"{shop.kit.run} && printf 'next %s' step"
    shop.write("Makefile", f"test:\n\t{line}\n")
    shop.write("package.json", json.dumps({"scripts": {"test": line}}))
    report = await shop.run(
        f"sh -c {shlex.quote(line)}" if launcher == "sh" else f"{launcher} test"
    )
    shop.assert_complete(report)
    assert "next step" in report.ended.output


@kits("pytest")
async def test_a_step_that_fails_after_an_older_failure_is_seen(shop):
    report = await shop.run(f"sh -c {shlex.quote(f'{shop.kit.run} && exit 3')}")
    assert report.tests[report.whole].message == "exited with 3"


@kits("pytest")
@pytest.mark.parametrize(
    "line", ["{} || echo saw 1", "{}; echo saw $?", "if ! {}; then echo saw 1; fi"]
)
async def test_a_script_that_reads_the_exit_status_gets_the_true_one(shop, line):
    report = await shop.run(f"sh -c {shlex.quote(line.format(shop.kit.run))}")
    assert "saw 1\n" in report.ended.output
    shop.assert_complete(report)


@kits("pytest", "unittest", "junit", "mocha", "node", "cargo")
@pytest.mark.parametrize("kind", ["wrapper", "none"])
async def test_every_kind_of_sandbox_gets_the_report(shop, kind):
    inside = ("sh", "-c", 'cd "$0" && exec "$@"', "{copy}")
    shop.sandbox = Sandbox(kind=kind, wrapper=inside if kind == "wrapper" else ())
    shop.assert_complete(await shop.run())


@kits("pytest", "unittest", "jest", "vitest", "mocha")
async def test_a_machine_with_no_shell_gets_the_report(shop, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, **k: name != "sh" and which(name, **k))
    shop.sandbox = Sandbox(kind="none")
    shop.assert_complete(await shop.run())


@kits("pytest")
async def test_a_shell_may_replace_pythonpath_and_a_test_may_run_pytest(shop):
    shop.kit = replace(shop.kit, env={"PATH": f"{Path(sys.executable).parent}:{os.defpath}"})
    nested = """
def test_nested(tmp_path):
    import subprocess, sys, pytest
    (tmp_path / "test_in.py").write_text("def test_a(): assert 0\\ndef test_b(): assert 0")
    ran = subprocess.run(["pytest", "-x", tmp_path], capture_output=True, text=True)
    assert ran.returncode == 1 and "1 failed" in ran.stdout
    assert pytest.main([str(tmp_path)]) == 1
"""
    edits = {shop.tests: shop.kit.files[shop.tests] + nested}
    report = await shop.run("sh -c 'PYTHONPATH=src pytest -x'", edits)
    shop.assert_complete(report)
    assert len(report.tests) == 4


def cases(*rows):
    params = [
        pytest.param(*row, marks=[pytest.mark.outside] * bool(EVERY[row[0]].needs)) for row in rows
    ]
    return pytest.mark.parametrize(("shop", "line", "printed"), params, indirect=["shop"])


@cases(
    ("jest", "{} --json --outputFile=a.json; cat a.json", '"numFailedTests":2'),
    ("vitest", "{} --reporter=json --outputFile=a.json; cat a.json", '"numFailedTests":2'),
    ("mocha", "{} -R xunit -O output=a.xml; cat a.xml", "<testcase"),
    ("node", "{} --test-reporter=junit --test-reporter-destination=a; cat a", "<testcase"),
    ("node", "{} --test-reporter junit | cat", "<testcase"),
    ("go", "{} -v | cat", "=== RUN   TestTotal\n--- PASS: TestTotal"),
    ("go", "{} -json | cat", '"Action":"pass"'),
    ("go", "go -C . test -count=2", f"stats_test.go:4: {MESSAGE}\n"),
    ("cargo", "{} --color always -- --nocapture", MESSAGE),
)
async def test_a_commands_own_output_is_kept(shop, line, printed):
    report = await shop.run(f"sh -c {shlex.quote(line.format(shop.kit.run))}")
    assert printed in report.ended.output
    assert sorted(test.name for test in report.failures) == sorted(shop.kit.ids[:2])


@cases(
    ("pytest", "{} --collect-only", "test_total"),
    ("jest", "{} --listTests", "stats.test.js"),
    ("vitest", "node_modules/.bin/vitest list --globals", "total"),
    ("mocha", "{} --version", "12."),
    ("node", "echo 'console.log(process.execArgv)' >a.js && node a.js --test", "[]"),
    ("go", "{} -list Total", "TestTotal\n"),
    ("cargo", "{} -- --list", "total: test"),
)
async def test_a_runner_that_is_not_asked_to_run_tests_is_left_alone(shop, line, printed):
    report = await shop.run(f"sh -c {shlex.quote(line.format(shop.kit.run))}")
    assert printed in report.ended.output
    assert not report.per_test and not report.failures


@kits("vitest")
async def test_a_report_that_vitests_config_asks_for_is_written(shop):
    shop.kit = replace(shop.kit, report="a.xml")
    shop.write("junit.mjs", "export default {test: {reporters: ['junit'], outputFile: 'a.xml'}}")
    report = await shop.run(f"{shop.kit.run} -c junit.mjs")
    assert (len(report.failures), len(report.having("passed"))) == (2, 2), report.ended.output


@kits("vitest")
async def test_an_unhandled_error_is_not_hidden_by_an_older_failure(shop):
    stray = ("exports.total", "Promise.reject(new Error('stray'));\nexports.total")
    report = await shop.run(edits=shop.edited(shop.source, stray))
    assert ["stray" in report.tests[test].message for test in report.errors] == [True]


@kits("cargo")
async def test_doctests_and_a_binary_with_its_own_harness_are_reported(shop):
    manifest = CRATE.format("stats") + '[[test]]\nname = "sums"\nharness = false\n'
    shop.write("stats/Cargo.toml", manifest)
    report = await shop.run(edits={shop.tests: "fn main() { std::process::exit(1) }"})
    assert [test.name for test in report.errors] == ["tests/sums.rs sums"]
    assert [test.name for test in report.having("passed")] == ["stats/src/lib.rs - total"]


@kits(*KITS)
async def test_a_missing_dependency_is_refused(shop):
    if shop.kit is CARGO:
        shop.write("stats/Cargo.toml", CRATE.format("stats") + '[dependencies]\nabsent = "1"\n')
    elif shop.kit is MAVEN:
        shop.write("pom.xml", MAVEN.files["pom.xml"].replace(">junit<", ">absent<"))
    else:
        shop.write(shop.tests, shop.edited(shop.tests, shop.kit.missing)[shop.tests])
    with pytest.raises(Refused, match=r"needs \S*absent"):
        await shop.checker().baseline()


@kits(*KITS)
async def test_a_mistyped_test_name_is_refused(shop):
    with pytest.raises(Refused, match="found no test"):
        await shop.checker(select=shop.kit.select.replace("verage", "vreage")).baseline()
