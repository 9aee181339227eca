"""Figures and units. The files in printed/benchmarks are what the real tools printed."""

from pathlib import Path

import pytest

from mullwork.checks.command.figures import NoFigure, read_figure
from mullwork.core.types.check import Candidate
from mullwork.parsing.units import convert_unit
from mullwork.sandbox import Sandbox

PRINTED = Path(__file__).parent / "printed" / "benchmarks"


def printed(name):
    return (PRINTED / f"{name}.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("tool", "value", "unit"),
    [
        ("timeit", 2.1, "msec per loop"),
        ("pyperf", 1.29, "us"),
        ("hyperfine", 26, "ms"),
        ("hyperfine-once", 14.7, "ms"),
        ("bash-time", 0.102, "s"),
        ("posix-time", 0.11, "s"),
        ("gnu-time", 0.1, "s"),
        ("gnu-time-verbose", 0.1, "s"),
        ("go", 57.52, "ns/op"),
        ("cargo-bench", 6498.47, "ns/iter"),
        ("pytest-benchmark", 5.9762, "ms"),
    ],
)
def test_a_benchmark_tool_gives_its_result_and_not_its_last_number(tool, value, unit):
    assert read_figure(printed(tool)) == (value, unit)


@pytest.mark.parametrize("tool", ["hyperfine-two", "go-two", "pytest-benchmark-two"])
def test_several_benchmarks_are_an_error_unless_a_last_line_gives_the_figure(tool):
    with pytest.raises(NoFigure, match="2 benchmarks"):
        read_figure(printed(tool))
    assert read_figure(printed(tool) + "total: 3 ms\n") == (3, "ms")


@pytest.mark.parametrize(
    ("output", "value", "unit"),
    [
        ("12\ndone", 12, ""),
        ("score 0.93 on validation", 0.93, ""),
        ("took 757µs.", 757, "µs"),
        ("peak: 1.5 GiB", 1.5, "GiB"),
        ("1.2M ops/s", 1.2, "M ops/s"),
        ("900 requests per second", 900, "requests per second"),
        ("coverage 81%", 81, "%"),
        ("took 1m2.5s", 62.5, "s"),
        ("took 1h2m3s", 3723, "s"),
        ("took 2 min 3 s", 123, "s"),
        ("took 0:01:02.5", 62.5, "s"),
        ("real\t1m2,500s\nuser\t0m0,002s", 62.5, "s"),
        ("1.5 ± 0.1 ms", 1.5, "ms"),
        ("5 ms ± 90 µs per loop (mean ± std. dev. of 7 runs, 100 loops each)", 5, "ms"),
        ("parse x 1,234 ops/sec ±0.51% (90 runs sampled)", 1234, "ops/sec"),
        ("parse   time:   [1.1 ms 1.2 ms 1.3 ms]\nFound 4 outliers among 100", 1.2, "ms"),
        ("        0.25 real         0.01 user         0.02 sys", 0.25, "s"),
        ("make  0.01s user 0.02s system 0% cpu 1:02.50 total", 62.5, "s"),
    ],
)
def test_any_other_output_gives_its_last_figure(output, value, unit):
    assert read_figure(output) == (value, unit)


@pytest.mark.parametrize("output", ["", "1e999 ms", "p95"])
def test_output_with_no_finite_number_has_no_figure(output):
    with pytest.raises(NoFigure, match="no number"):
        read_figure(output)


@pytest.mark.parametrize(
    ("value", "unit", "to", "converted"),
    [
        (1.2, "sec per loop", "msec per loop", 1200),
        (757, "\N{MICRO SIGN}s", "ms", 0.757),
        (757, "\N{GREEK SMALL LETTER MU}s", "ms", 0.757),
        (2, "minutes", "s", 120),
        (1, "MiB", "KiB", 1024),
        (1.5, "MB", "bytes", 1_500_000),
        (1, "GB/s", "MB/s", 1000),
        (8, "Mbps", "MB/s", 1),
        (120, "req/min", "req/s", 2),
        (1.2, "M ops/s", "ops/sec", 1_200_000),
        (1.2, "Mops/s", "Kops/s", 1200),
        (2, "kHz", "Hz", 2000),
        (1.2, "k", "", 1200),
        (1, "error", "errors", 1),
        (1, "s", "", None),
        (1, "ms", "MB", None),
        (1, "m", "s", None),
        (1, "s/it", "it/s", None),
        (1, "ns/op", "ns", None),
        (1, "rows/s", "files/s", None),
        (1e308, "h", "ns", None),
    ],
)
def test_units_convert_only_if_they_measure_the_same_thing(value, unit, to, converted):
    assert convert_unit(value, unit, to) == converted


@pytest.mark.parametrize(("second", "values"), [("1.1 s", (990, 1100)), ("3 MB", ())])
async def test_repeated_runs_are_given_in_one_unit(project, tmp_path, second, values):
    project.sandbox = Sandbox(kind="none")
    script = f"mkdir {tmp_path}/ran 2>/dev/null && echo 990 ms || echo {second}"
    commands = project.commands("sh", "-c", script, repeats=2)
    measured = await commands.measure("test", project.task(), Candidate(""))
    assert measured.values == values
    assert measured.unit == "ms" if values else "990 ms and then 3 MB" in measured.error
