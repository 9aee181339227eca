import json
import re

import anyio
import pytest

from mullwork import Engine, Vote
from mullwork.core.types.errors import FatalModelError
from mullwork.testing import FakeModel
from scripted import asked, scripted, solve, try_number


def saying(*answers):
    return FakeModel(lambda request: answers[(try_number(request) - 1) % len(answers)])


async def test_spellings_of_one_answer_are_one_vote_and_three_suffice():
    result = await solve("vote", saying("42", "So.\nAnswer: 42.0", "The answer is **42**"))
    assert (result.verdict, result.answer, result.data["tally"]) == ("agreed", "42", {"42": 3})
    assert result.usage.calls == 3


async def test_it_samples_on_only_until_the_leader_is_safe():
    result = await solve("vote", saying("1", "Since x.\nAnswer: 2", "1", "1", "1", "2"))
    assert (result.data["tally"], result.usage.calls) == ({"1": 4, "2": 1}, 5)
    assert result.data["opinions"]["2"] == "Since x.\nAnswer: 2"


@pytest.mark.parametrize(("model", "most"), [(saying("1", "2"), 6), (saying("1"), 1)])
async def test_a_tie_or_a_lone_sample_is_not_agreed(model, most):
    assert (await solve("vote", model, max_samples=most)).verdict == "unchecked"


async def test_each_named_model_is_heard():
    models = {name: FakeModel("Answer: yes") for name in "abcde"}
    await solve(Vote(models=list(models), max_samples=2), None, models=models)
    assert [len(model.requests) for model in models.values()] == [1] * 5


async def test_an_answer_outside_the_choices_has_no_vote():
    result = await solve(
        "vote", saying("maybe", "YES", "maybe", "yes", "Yes."), choices=["yes", "no"]
    )
    assert (result.answer, result.data["tally"]) == ("yes", {"yes": 3})


async def test_a_sample_that_passes_the_check_beats_a_majority_that_fails():
    result = await solve("vote", saying("1", "1", "2"), check={"regex": "2"})
    assert (result.verdict, result.answer) == ("verified", "2")


async def test_the_holdout_sees_the_elected_answer_and_not_the_reasoning():
    result = await solve("vote", saying("Not 41.\nAnswer: 42"), holdout={"regex": "41"})
    assert (result.verdict, result.answer) == ("rejected", "42")


async def test_two_votes_among_many_samples_that_chose_nothing_are_not_agreed():
    result = await solve("vote", saying("yes", "yes", *["maybe"] * 13), choices=["yes", "no"])
    assert (result.verdict, result.answer) == ("unchecked", "yes")


async def test_if_every_sample_fails_the_check_the_best_is_returned():
    check = {"min_length": 2, "regex": "never"}
    result = await solve("vote", saying("1", "1", "22"), check=check, max_samples=3)
    assert (result.verdict, result.answer) == ("rejected", "22")


async def test_a_named_model_that_gave_no_vote_is_reported():
    models = {"a": FakeModel("Answer: yes"), "b": FakeModel("")}
    result = await solve(Vote(models=list(models)), None, models=models)
    assert result.notes == ["No vote came from b."]


async def test_amounts_in_different_currencies_do_not_agree():
    result = await solve("vote", saying("$5", "€5", "£5"), max_samples=3)
    assert (result.verdict, result.data["tally"]) == ("unchecked", {"$5": 1, "€5": 1, "£5": 1})


async def test_one_amount_with_and_without_its_unit_agrees():
    result = await solve("vote", saying("1/2", "0.5 kg", r"Answer: \frac{1}{2} kilograms"))
    assert (result.verdict, result.data["tally"]) == ("agreed", {"1/2": 3})


async def test_choices_that_are_equal_as_numbers_stay_apart():
    model = saying("3.1", "3.10")
    result = await solve("vote", model, choices=["3.1", "3.10"], max_samples=2)
    assert (result.verdict, result.data["tally"]) == ("unchecked", {"3.1": 1, "3.10": 1})


@pytest.mark.parametrize(
    ("ending", "status"),
    [("calls", "stopped"), ("seconds", "stopped"), ("cancel", "cancelled"), ("fatal", "failed")],
)
async def test_a_vote_that_is_cut_short_returns_its_leader_and_tally(ending, status):
    async def respond(request):
        if (number := try_number(request)) <= 3:
            return f"Some work.\nAnswer: {'122'[number - 1]}"
        if ending == "fatal":
            raise FatalModelError("No credit.")
        if ending == "cancel":
            run.cancel()
        return await anyio.sleep_forever()

    budget = {"calls": {"calls": 3}, "seconds": {"seconds": 2}}.get(ending)
    async with Engine() as engine:
        run = await engine.prepare("vote", "the task", model=FakeModel(respond), budget=budget)
        result = await run.execute()
    assert (result.status, result.answer, result.data["tally"]) == (status, "2", {"2": 2, "1": 1})


QUEUE = ["Use a message queue", "Go with the queue design", "A queue between them"]
POLLING = "Poll the database"


def naming(request):
    answers = re.findall(r"Answer (\d+):\n```\n([^`]*)", request.text)
    return json.dumps({n: "Queue" if "queue" in text else "polling." for n, text in answers})


def debating(*answers, **replies):
    def answer(request):
        number = try_number(request)
        return f"Reason {number}.\nAnswer: {answers[(number - 1) % len(answers)]}"

    return scripted(**{"answer": answer, "positions": naming} | replies)


async def test_one_position_in_different_words_is_one_camp_and_is_judged():
    model = debating(QUEUE[0], POLLING, *QUEUE[1:], "Put a queue in")
    result = await solve("vote", model)
    assert (result.verdict, result.answer) == ("judged", QUEUE[0])
    assert result.data["tally"] == {QUEUE[0]: 4, POLLING: 1}
    assert "a model judged" in result.detail
    first, second = asked(model, "positions")
    assert QUEUE[0] in first.text and QUEUE[0] not in second.text and '"Queue"' in second.text


async def test_a_lead_in_the_same_words_is_agreed_though_a_model_looked_at_the_rest():
    result = await solve("vote", debating(QUEUE[0], POLLING, QUEUE[0], QUEUE[0], QUEUE[0]))
    assert (result.verdict, result.data["tally"]) == ("agreed", {QUEUE[0]: 4, POLLING: 1})


@pytest.mark.parametrize(
    "answers",
    [[QUEUE[0]], ["18 eggs a day", "9 eggs a day"], ["yes", "no"], ["x = a or b", "x = a and b"]],
    ids=str,
)
async def test_no_model_groups_answers_that_can_be_counted_as_written(answers):
    await solve("vote", model := debating(*answers))
    assert model.requests and not asked(model, "positions")


async def test_essays_with_no_last_line_are_grouped_and_one_is_returned_whole():
    model = scripted(answer=lambda r: f"A queue, {try_number(r)}.\n" * 80 + "So.", positions=naming)
    result = await solve("vote", model)
    assert (result.verdict, result.data["tally"]) == ("judged", {"Queue": 3})
    assert result.answer == result.data["opinions"]["Queue"] == "A queue, 1.\n" * 80 + "So."


async def test_answers_count_by_their_words_if_the_grouping_cannot_be_read():
    result = await solve("vote", debating(*QUEUE, positions='{"1": "a"}'), max_samples=3)
    assert (result.verdict, len(result.data["tally"])) == ("unchecked", 3)
    assert "could not group" in result.notes[0]


async def test_each_camp_has_its_reasons_by_model_and_the_strongest_dissent_is_named():
    said = {"a": "1", "b": "2", "c": "1", "d": "3", "e": "1", "f": "3"}
    replies = {name: f"{name * 900}\nAnswer: {answer}" for name, answer in said.items()}
    models = {name: FakeModel(reply) for name, reply in replies.items()}
    result = await solve(Vote(models=list(models), max_samples=6), None, models=models)
    assert [(c["answer"], c["standing"], c["reasons"]) for c in result.data["camps"]] == [
        ("1", "lead", {name: replies[name] for name in "ace"}),
        ("3", "strongest dissent", {name: replies[name] for name in "df"}),
        ("2", "dissent", {"b": replies["b"]}),
    ]


async def test_a_tie_is_called_one():
    result = await solve("vote", saying("1", "2"), max_samples=4)
    assert result.detail.startswith("a tie: 2 answers have 2 votes each")
    assert [camp["standing"] for camp in result.data["camps"]] == ["tie", "tie"]


@pytest.mark.parametrize("gap", [" ", "\n"])
@pytest.mark.parametrize("opening", ["It depends on the team.", "It depends.", "视情况而定。"])
async def test_answers_that_only_begin_alike_are_neither_cut_nor_agreed(opening, gap):
    answers = [f"{opening}{gap}For a small one, use a {pick} here" for pick in ("queue", "poll")]
    result = await solve("vote", debating(*answers), max_samples=2)
    assert (result.verdict, list(result.data["tally"])) == ("unchecked", answers)


async def test_single_words_are_grouped_too_once_any_answer_is_prose():
    model = debating("queue", "polling", "queues", "polling", "Use a queue")
    result = await solve("vote", model, max_samples=5)
    assert (result.verdict, result.data["tally"]) == ("judged", {"queue": 3, "polling": 2})


async def test_a_camp_goes_by_its_plainest_member_and_shows_the_models_name_for_it():
    result = await solve("vote", debating("A queue for some, and a poll for others", "A queue"))
    [camp] = result.data["camps"]
    assert (result.answer, camp["position"]) == ("A queue", "Queue")
    assert list(camp["reasons"].values()) == ["Reason 2.\nAnswer: A queue"]
