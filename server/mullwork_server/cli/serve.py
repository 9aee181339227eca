"""`mullwork serve`."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import click

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000


@click.command("serve")
@click.option("--http", is_flag=True, help="Serve streamable HTTP at /mcp, in place of stdio.")
@click.option(
    "--port", type=click.IntRange(0, 65_535), help=f"{DEFAULT_PORT} by default; 0 takes a free one."
)
@click.option("--host", help=f"{DEFAULT_HOST} by default. Any other than loopback needs a token.")
def command(http: bool, port: int | None, host: str | None) -> None:
    """Serve the strategies as MCP tools."""
    if not http and (port is not None or host is not None):
        raise click.UsageError("--port and --host need --http.")
    with _gc_paused():
        import anyio

        if http:
            from mullwork_server.http.serving import serve_http
        else:
            from mullwork_server.protocol.stdio import serve_stdio
    if http:
        anyio.run(serve_http, host or DEFAULT_HOST, DEFAULT_PORT if port is None else port)
    else:
        anyio.run(serve_stdio)


@contextmanager
def _gc_paused() -> Iterator[None]:
    """Speeds up imports, which create many long-lived objects for the collector to rescan."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
