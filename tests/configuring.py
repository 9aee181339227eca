"""Writing a test's config file, and running a job on the services that it gives."""

import os
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import tomlkit

from mullwork.core.runner.run import Run
from mullwork.core.types.job import Job
from mullwork.core.types.task import Task
from mullwork_server.services import open_services


def write_config(text="", **tables):
    """Write the file that MULLWORK_CONFIG names in every test."""
    path = Path(os.environ["MULLWORK_CONFIG"])
    path.write_text(text + tomlkit.dumps(tables), encoding="utf-8")
    return path


@asynccontextmanager
async def services_from(text="", **tables):
    write_config(text, **tables)
    async with open_services() as services:
        yield services


async def run_on(services, model, strategy, task, **job):
    models = SimpleNamespace(get=lambda name: model, embedder=lambda: None)
    runtime = replace(services.runtime, models=models)
    return await Run(Job(strategy=strategy, task=Task(text=task), **job), runtime).execute()
