import pytest

from mullwork.checks.command.output import read_counts, useful_part


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("=== 1 failed, 3 passed, 2 skipped, 4 warnings in 0.12s ===", (3, 1, 2)),
        ("5 passed, 1 deselected in 61.00s (0:01:01)", (5, 0, 0)),
        ("1 error in 0.10s", (0, 1, 0)),
        ("..Fs                    [100%]", (2, 1, 1)),
        ("Ran 6 tests in 0.1s\n\nFAILED (failures=1, errors=1, skipped=1)", (3, 2, 1)),
        ("Ran 2 tests in 0.1s\n\nOK (skipped=2)", (0, 0, 2)),
        ("test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured\n" * 2, (4, 0, 2)),
        ("ok  \tshop/a\t0.1s\nFAIL\tshop/b\t0.1s\nFAIL", (1, 1, 0)),
        ("=== RUN   TestA\n--- PASS: TestA (0s)\n--- SKIP: TestB (0s)\nok  \tshop\t0s", (1, 0, 1)),
        ("Test Suites: 1 failed, 1 total\nTests:       1 failed, 2 passed, 3 total", (2, 1, 0)),
        ("      Tests  1 failed | 2 passed | 1 skipped (4)", (2, 1, 1)),
        ("# tests 3\n# pass 2\n# fail 1\n# cancelled 0\n# skipped 0", (2, 1, 0)),
        ("  2 passing (4ms)\n  1 pending\n  1 failing", (2, 1, 1)),
        ("4 examples, 1 failure, 1 pending", (2, 1, 1)),
        ("[ERROR] Tests run: 5, Failures: 1, Errors: 1, Skipped: 1", (2, 2, 1)),
        ("Failed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3", (2, 1, 0)),
        ("Copied 3 files in 0.2s", None),
        ("3 files in 0.2s", None),
    ],
)
def test_the_summaries_of_common_runners_are_read(output, expected):
    assert read_counts(output) == expected


def test_feedback_keeps_the_first_failure_and_the_summary():
    output = "chatter\n" * 900 + "FAIL: test_a\n1 != 2\n" + "more\n" * 900 + "FAILED (failures=1)"
    part = useful_part(output)
    assert part.startswith("FAIL: test_a\n1 != 2") and part.endswith("(failures=1)")
    assert len(part) < 2_500
