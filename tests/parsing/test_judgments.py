import pytest

from mullwork.core.parsing import read_score, read_verdict


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("8/10", 0.8),
        ("7", 0.7),
        ("7.", 0.7),
        ("**Score:** 7", 0.7),
        ("Step 2 has 3 slips.\nScore (0-10): 4", 0.4),
        ('{"Score": "6.5"}', 0.65),
        ('{"score": 6,"why": "2 slips"}', 0.6),
        ("Score: 3\nOn reflection, final score: 9. It took 2 steps.", 0.9),
        ("Score: 90/100", 0.9),
        ("Rating (1-5): 4", 0.8),
        ("Rating: [[6]]", 0.6),
        ("<score>6</score>", 0.6),
        ("Score:\n5", 0.5),
        ("Score: 7,5", 0.75),
        ("Score: 7 - 2 steps are weak", 0.7),
        ("score: 80%", 0.8),
        ("I would rate this step 4 out of 5.", 0.8),
        ("8/10. It has 2 slips.", 0.8),
        ("Score: 0", 0.0),
        ("Score: 2\nWith a source it would get a score: 9", 0.2),
        ("Score: 2\nClarity score: 9", 0.2),
        ("Score: 2\nScore: 9", None),
        ("Score: 1", 0.1),
        ("Score: 8 out of 100", 0.08),
        ("I cannot rate this.", None),
        ("There are 3 slips in step 2.", None),
        ("1.\nThe chance is\n3/4", None),
        ("Score: 0-10", None),
        ("Give a score of 0 to 10.", None),
        ("Score: 8\nScore: 90", None),
        ("Score: -2", None),
        ("Score: 11/10", None),
        ("Score: 0/0", None),
        ("Score: 1e9", None),
        ("Score: NaN", None),
    ],
)
def test_a_score_is_read_or_left_unscored(reply, score):
    assert read_score(reply) == (None if score is None else pytest.approx(score))


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("PASS", True),
        ("INCORRECT", False),
        ("Step one is correct.\n**Verdict:** not correct", False),
        ("It looked incorrect at first.\nVerdict: CORRECT", True),
        ("Verdict: PASS\nWait.\nFinal verdict: FAIL - step 2 is off", False),
        ("## Verdict\nPASS", True),
        ('{"verdict": "fail", "why": "pass is missing"}', False),
        ("Yes.", True),
        ("Is anything missing?\nYes.", None),
        ("No. Nothing is wrong.", None),
        ("Verdict: FAIL\nTo get Verdict: PASS, add a source.", False),
        ("Verdict: FAIL\nThe second line is correct.", False),
        ("Verdict: FAIL\nVerdict: PASS", None),
        ("Criterion 2: FAIL\nVerdict: PASS", None),
        ("It is fine. PASS", True),
        ("Verdict: PASS or FAIL\nFAIL", False),
        ("Verdict: PASS or FAIL", None),
        ("Verdict: <PASS/FAIL>", None),
        ("Reply with PASS or FAIL.", None),
        ("PASS, or FAIL", None),
        ("Verdict: partially correct", None),
        ("Verdict: PASS if it rhymes", None),
        ("The answer is correct, but only in part.", None),
        ("No errors were sought.", None),
        ("The passage is about a compass.", None),
        ("Step one is correct.", None),
        ("", None),
    ],
)
def test_only_a_whole_final_verdict_counts(reply, verdict):
    assert read_verdict(reply) is verdict
