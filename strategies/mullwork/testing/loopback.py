"""A small HTTP server on loopback, with a thread for each connection."""

import json
import socket
import struct
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any


@dataclass(frozen=True)
class HttpReply:
    """Send exactly this HTTP response. A body that is not text or bytes is sent as JSON."""

    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    body: Any = ""


@dataclass(frozen=True)
class Reset:
    """Drop the connection with no reply."""


@dataclass(frozen=True)
class Stall:
    """Send nothing until the client gives up, or for `seconds`; then drop the connection."""

    seconds: float | None = None


RawReply = HttpReply | Reset | Stall


class LoopbackServer(ThreadingTCPServer):
    """Listens on a free port, and passes each request's path, headers and body to `answer`."""

    daemon_threads = True
    block_on_close = False
    request_queue_size = 1024

    def __init__(self, answer: Callable[[str, dict[str, str], bytes], RawReply]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.closed = threading.Event()
        self.connections: set[socket.socket] = set()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def _accept(self) -> None:
        while not self.closed.is_set():
            self.handle_request()

    def stop(self) -> None:
        self.closed.set()
        socket.create_connection(self.socket.getsockname()).close()  # wakes the acceptor
        self._acceptor.join()
        self.server_close()
        for connection in self.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    server: LoopbackServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            with suppress(OSError):  # a client may leave at any time
                super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def do_POST(self) -> None:
        body = self.rfile.read(length := int(self.headers.get("content-length", 0)))
        if len(body) < length:  # The client died while it was sending.
            self.close_connection = True
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.answer(self.path, headers, body)
        if isinstance(reply, HttpReply):
            self.wfile.write(_encode(reply))
            return
        self.close_connection = True
        if isinstance(reply, Stall):
            self.connection.settimeout(reply.seconds)
            self.connection.recv(1)
            return
        # With SO_LINGER set to zero, closing sends a TCP reset.
        linger = struct.pack("hh" if sys.platform == "win32" else "ii", 1, 0)
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        self.connection.close()

    do_GET = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _encode(reply: HttpReply) -> bytes:
    body = reply.body
    if not isinstance(body, bytes):
        body = (body if isinstance(body, str) else json.dumps(body)).encode()
    headers = {"content-type": "application/json", "content-length": str(len(body))}
    headers |= {name.lower(): value for name, value in reply.headers.items()}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {reply.status} Fake\r\n{lines}\r\n".encode() + body
