"""An engine's models, and those that one run was given as objects."""

import os
from collections import ChainMap
from collections.abc import Mapping
from typing import cast

from mullwork.core.types.errors import Refused
from mullwork.core.types.model import Embedder, Model
from mullwork.models import Models, Profile


class EngineModels:
    """Models by name, and a client for each `Profile` that a run was given. All are kept warm."""

    def __init__(self, named: Mapping[str, Model | Profile]) -> None:
        self._profiles = {name: each for name, each in named.items() if isinstance(each, Profile)}
        self.objects = {name: each for name, each in named.items() if not isinstance(each, Profile)}
        self.named = Models(self._profiles)
        self._unnamed: list[tuple[Profile, Models]] = []

    def with_default(self, profile: Profile) -> Models:
        """The named profiles, for its `fallback`, with this one as the default."""
        for known, models in self._unnamed:
            if known == profile:
                return models
        name = profile.model
        while self._profiles.get(name, profile) != profile:
            name += "_"
        environ = ChainMap({"MULLWORK_MODEL": name}, os.environ)
        models = Models({**self._profiles, name: profile}, environ=environ)
        self._unnamed.append((profile, models))
        return models

    async def aclose(self) -> None:
        for models in (self.named, *(models for _, models in self._unnamed)):
            await models.aclose()


class RunModels:
    """The engine's models with a run's own in front. `default` may be an object or a profile."""

    def __init__(self, engine: EngineModels, default: object) -> None:
        self._engine = engine
        self._objects = dict[str | None, Model](engine.objects.items())
        self._embedding = engine.with_default(default) if isinstance(default, Profile) else None
        if default is not None:
            self._objects[None] = self._model(default)

    def name_of(self, given: object) -> str:
        """A name for a model that an inner strategy was given. The number keeps it from others."""
        model = self._model(given)
        name = next((name for name, own in self._objects.items() if name and own is model), None)
        name = name or f"{model.name}#{len(self._objects)}"
        self._objects[name] = model
        return name

    def get(self, name: str | None) -> Model:
        return self._objects[name] if name in self._objects else self._engine.named.get(name)

    def embedder(self) -> Embedder | None:
        return (self._embedding or self._engine.named).embedder()

    def _model(self, given: object) -> Model:
        if isinstance(given, Profile):
            return self._engine.with_default(given).get()
        if isinstance(given, type) or not hasattr(given, "chat") or not hasattr(given, "price"):
            raise Refused(
                "`model` must be a name, a Profile, or an object with the Model protocol, "
                f"not a {type(given).__name__}."
            )
        return cast(Model, given)
