from mullwork.checks.command.output import useful_part


def test_feedback_keeps_the_first_failure_and_the_summary():
    output = "chatter\n" * 900 + "FAIL: test_a\n1 != 2\n" + "more\n" * 900 + "FAILED (failures=1)"
    part = useful_part(output)
    assert part.startswith("FAIL: test_a\n1 != 2") and part.endswith("(failures=1)")
    assert len(part) < 2_500
