"""The conversation with pinch. Either side may ask while it owes an answer, so calls nest to any depth."""

from __future__ import annotations

import contextlib
import logging
import os
import socket
import struct
import threading
from typing import Any, Callable

from pinch_bridge import wire


class Refusal(Exception):
    """An error that crosses the socket. `kind` is failed, usage, unavailable, missing or denied."""

    def __init__(self, kind: str, text: str) -> None:
        super().__init__(text)
        self.kind = kind


class Channel:
    def __init__(
        self, descriptor: int, answer: Callable[[dict[str, Any]], Any], learn: Callable[[dict[str, Any]], None]
    ) -> None:
        """`answer` serves a request. `learn` sees every message first, for what it says of grains and pillar."""
        os.set_inheritable(descriptor, False)
        self._socket = socket.socket(fileno=descriptor)
        self._socket.setblocking(True)
        self._input = self._socket.makefile("rb")
        self._answer = answer
        self._learn = learn
        self._pid = os.getpid()
        self._asking = threading.RLock()
        self._sending = threading.RLock()

    def serve(self) -> None:
        with contextlib.suppress(EOFError):
            self._await_answer()

    def ask(self, op: str, **fields: Any) -> Any:
        if os.getpid() != self._pid:
            raise Refusal("failed", "a process that Python code forked cannot call pinch's functions")
        with self._asking:
            self._send(wire.encode({"op": op, **fields}))
            return self._await_answer()

    def tell(self, op: str, **fields: Any) -> None:
        if os.getpid() == self._pid:
            with contextlib.suppress(OSError):
                self._send(wire.encode({"op": op, **fields}))

    def _send(self, message: bytes) -> None:
        with self._sending:
            self._socket.sendall(struct.pack(">I", len(message)) + message)

    def _receive(self) -> dict[str, Any]:
        header = self._input.read(4)
        if len(header) < 4:
            raise EOFError("pinch has ended the job")
        message: dict[str, Any] = wire.decode(self._input.read(struct.unpack(">I", header)[0]))
        self._learn(message)
        return message

    def _await_answer(self) -> Any:
        while True:
            message = self._receive()
            if message["op"] == "result":
                return message["value"]
            if message["op"] == "error":
                raise Refusal(message["kind"], message["text"])
            self._send(self._reply_to(message))

    def _reply_to(self, request: dict[str, Any]) -> bytes:
        try:
            return wire.encode({"op": "result", "value": self._answer(request)})
        except Refusal as refusal:
            return wire.encode({"op": "error", "kind": refusal.kind, "text": str(refusal)})
        except Exception as error:
            text = f"the result of {request.get('name', request['op'])} cannot be passed on: {error}"
            return wire.encode({"op": "error", "kind": "failed", "text": text})


class LogForwarder(logging.Handler):
    """Puts Python's log lines in pinch's log."""

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self._channel = channel

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = self.format(record)
        except Exception:
            text = f"{record.msg} {record.args}"
        self._channel.tell("log", level=record.levelname.lower(), text=text)
