import re
import zlib

import anyio
import numpy as np
import pytest

from mullwork.core.types.errors import ModelError
from mullwork.core.types.model import Spend
from mullwork.library import Engine
from mullwork.route import semantic
from mullwork.route.regression import PENALTY, regress
from mullwork.testing import FakeEndpoint

EXAMPLES = {
    "billing": ["refund my charge", "invoice charge twice", "refund invoice please"],
    "technical": ["app crash error", "login error screen", "app screen frozen"],
    "shipping": ["parcel late delivery", "track parcel courier", "delivery courier address"],
}
ROUTES = [{"name": name, "examples": examples} for name, examples in EXAMPLES.items()]


def bag_of_words(text, shared=0.0, size=512):
    """`shared` is how alike two texts with no word in common are."""
    vector = np.zeros(size)
    for word in re.findall(r"\w+", text.lower()) or [""]:
        vector[1 + zlib.crc32(word.encode()) % (size - 1)] += 1
    vector *= np.sqrt(1 - shared) / np.linalg.norm(vector)
    vector[0] = np.sqrt(shared)
    return vector.tolist()


class Embedder:
    def __init__(self, name="words", **how):
        self.name, self.how, self.seen = name, how, []

    async def embed(self, texts):
        self.seen += texts
        await anyio.sleep(0)
        return [bag_of_words(text, **self.how) for text in texts], Spend()


@pytest.mark.parametrize("shared", [0, 0.7, 0.95])
@pytest.mark.parametrize("count", [1, 2, 3])
async def test_the_fallback_holds_whatever_the_scale_and_however_few_the_examples(shared, count):
    examples = {name: texts[:count] for name, texts in EXAMPLES.items()}
    embedder, cache = Embedder(shared=shared), {}
    found = await semantic.match("crash error again", examples, embedder, cache)
    stray = await semantic.match("pancake recipe", examples, embedder, cache)
    assert (found["route"], found["sure"], found["clear"]) == ("technical", True, True)
    assert not stray["sure"]


async def test_a_single_route_still_tells_its_texts_from_others():
    examples, embedder, cache = {"billing": EXAMPLES["billing"]}, Embedder(), {}
    assert (await semantic.match("refund charge", examples, embedder, cache))["sure"]
    assert not (await semantic.match("pancake recipe", examples, embedder, cache))["sure"]


async def test_repeated_examples_do_not_shut_out_other_wordings():
    examples = {name: texts[:1] * 50 for name, texts in EXAMPLES.items()}
    assert (await semantic.match("app crash today", examples, Embedder(), {}))["sure"]


@pytest.mark.parametrize("examples", [{"a": ["x y"], "b": ["x y"]}, {"a": ["x"], "b": ["y"] * 40}])
async def test_a_text_between_two_routes_is_not_clear(examples):
    assert not (await semantic.match("x y", examples, Embedder(), {}))["clear"]


async def test_first_calls_that_come_together_fit_once(monkeypatch):
    fits, fit = [], semantic._fit
    monkeypatch.setattr(semantic, "_fit", lambda *given: fits.append(1) or fit(*given))
    embedder, cache = Embedder(), {}
    async with anyio.create_task_group() as group:
        for number in range(8):
            group.start_soon(semantic.match, f"query {number}", EXAMPLES, embedder, cache)
    assert len(fits) == 1
    assert len(embedder.seen) == len(set(embedder.seen))


async def test_only_what_is_new_is_embedded_and_models_share_nothing():
    embedder, cache = Embedder(), {}
    await semantic.match("first", EXAMPLES, embedder, cache)
    embedder.seen.clear()
    found = await semantic.match("pancake", EXAMPLES | {"food": ["pancake mix"]}, embedder, cache)
    assert (found["route"], embedder.seen) == ("food", ["pancake", "pancake mix"])
    for other in (Embedder("another"), Embedder(size=256)):
        await semantic.match("refund", EXAMPLES, other, cache)
        assert "refund my charge" in other.seen


async def test_the_cache_forgets_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setattr(semantic, "MAX_ROUTERS", 2)
    monkeypatch.setattr(semantic, "MAX_VECTOR_BYTES", 10_000)
    embedder, cache = Embedder(), {}
    for word in ("one", "two", "one", "three", "one", "two"):
        await semantic.match("query", {"a": [word], "b": ["other"]}, embedder, cache)
    assert [embedder.seen.count(word) for word in ("one", "two", "three")] == [1, 2, 1]


async def test_a_failure_while_embedding_the_examples_is_not_remembered():
    class Failing(Embedder):
        async def embed(self, texts):
            if len(texts) > 1:
                raise ModelError("down")
            return await super().embed(texts)

    cache = {}
    with pytest.raises(ModelError):
        await semantic.match("refund", EXAMPLES, Failing(), cache)
    assert (await semantic.match("refund", EXAMPLES, Embedder(), cache))["route"] == "billing"


def test_the_regression_reaches_the_optimum_of_its_objective():
    random, labels = np.random.default_rng(0), np.repeat(np.arange(4), 25)
    vectors = (random.normal(size=(100, 6)) + np.eye(4, 6)[labels]).astype(np.float32)
    fitted = regress(vectors, labels, lambda: None)
    features = vectors - vectors.mean(axis=0)
    spread = np.sqrt((features**2).sum(axis=1).mean())

    def loss(weights):
        logits = features @ weights
        misfit = np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(100), labels]
        return misfit.sum() + PENALTY * ((weights * spread) ** 2).sum() / 2

    weights = np.zeros((6, 4))
    for _ in range(2_000):  # Plain gradient descent, as an independent check.
        odds = np.exp(features @ weights)
        errors = odds / odds.sum(axis=1, keepdims=True) - np.eye(4)[labels]
        weights -= 0.005 * (features.T @ errors + PENALTY * spread**2 * weights)
    assert loss(fitted.weights) == pytest.approx(loss(weights), rel=2e-3)


async def test_route_uses_the_endpoints_embeddings_even_for_a_long_task(monkeypatch):
    lengths = []

    def embed(text):
        lengths.append(len(text))
        return bag_of_words(text)

    options = {"routes": [*ROUTES, {"name": "desk"}], "fallback": "desk", "dispatch": False}
    with FakeEndpoint("unused", embed=embed) as endpoint:
        for name, value in (endpoint.env | {"MULLWORK_EMBEDDING_MODEL": "words"}).items():
            monkeypatch.setenv(name, value)
        async with Engine() as engine:
            chosen = [
                (await engine.run("route", text, method="semantic", **options)).answer
                for text in ("parcel courier late " * 10_000, "pancake recipe")
            ]
            result = await engine.run("route", "track courier", method="semantic", **options)
    assert result.data["why"] == 'nearest example "track parcel courier"'
    assert (chosen, endpoint.requests) == (["shipping", "desk"], [])
    assert max(lengths) <= semantic.MAX_TEXT_CHARS + 1


@pytest.mark.outside
@pytest.mark.parametrize("count", [1, 2, 3])
async def test_the_embedded_model_routes_a_small_support_desk(count):
    examples = {
        "billing": ["I was charged twice", "Can I get a refund?", "Where is my invoice?"],
        "technical": ["The app crashes when I open it", "I get a 500 error", "It will not load"],
        "shipping": ["Where is my package?", "My order has not arrived", "Do you ship to Peru?"],
    }
    wanted = {
        "You billed my card two times": "billing",
        "The program keeps crashing on startup": "technical",
        "My parcel is late": "shipping",
        "Give me a recipe for pancakes": None,
        "Who was Napoleon?": None,
    }
    routes = [{"name": name, "examples": texts[:count]} for name, texts in examples.items()]
    async with Engine() as engine:
        for text, route in wanted.items():
            result = await engine.run(
                "route", text, routes=routes, method="semantic", dispatch=False
            )
            assert result.data["route"] == route, text
