"""A sentence embedding model on onnxruntime."""

from collections.abc import Sequence
from pathlib import Path

import anyio

from mullwork.core.text import fix_surrogates
from mullwork.core.types.model import Spend
from mullwork.models.embedded.loading import BackgroundLoader, require_extra
from mullwork.models.profile import LOCAL

MAX_TOKENS = 256
_MAX_CHARACTERS = 20 * MAX_TOKENS
_TEXTS_BETWEEN_CANCELLATIONS = 32


class EmbeddedEmbedder:
    """Loads the model on first use, and encodes in a worker thread."""

    def __init__(self, name: str) -> None:
        require_extra(name, "local", "onnxruntime", "tokenizers", "huggingface_hub")
        self.name = name
        self._encoder = BackgroundLoader(name, lambda: _Encoder(name.removeprefix(LOCAL)))

    async def embed(self, texts: Sequence[str]) -> tuple[list[list[float]], Spend]:
        encoder = await self._encoder.result()
        vectors: list[list[float]] = []
        for start in range(0, len(texts), _TEXTS_BETWEEN_CANCELLATIONS):
            some = texts[start : start + _TEXTS_BETWEEN_CANCELLATIONS]
            vectors += await anyio.to_thread.run_sync(encoder.encode, some)
        return vectors, Spend(usd=0)


class _Encoder:
    def __init__(self, repository: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(_download(repository, "tokenizer.json"))
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = 1  # more would spin, and gain little on one short text
        self._session = onnxruntime.InferenceSession(
            _download(repository, "onnx/model.onnx"), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]

    def encode(self, texts: Sequence[str]) -> list[list[float]]:
        """One text at a time, with no padding, so that no vector depends on its batch."""
        return list(map(self._encode, texts))

    def _encode(self, text: str) -> list[float]:
        import numpy as np

        tokens = self._tokenizer.encode(fix_surrogates(text[:_MAX_CHARACTERS]))
        columns = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        feed = {name: np.array([columns[name]], dtype=np.int64) for name in self._inputs}
        mean = self._session.run(None, feed)[0][0].mean(axis=0)
        vector: list[float] = (mean / np.linalg.norm(mean)).tolist()
        return vector


def _download(repository: str, file: str) -> Path:
    """From the cache if it is there, so that no start waits on the network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, file)
    return Path(cached if isinstance(cached, str) else hf_hub_download(repository, file))
