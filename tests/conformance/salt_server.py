"""Runs under a reference Salt's Python: imports its libraries once, then forks a real salt-call for each request.

Each child joins a throwaway root and enters salt.scripts.salt_call, so configuration, grains and the loader's
modules are as fresh as in a new process. usage: salt_server.py SOCKET_FD
"""

from __future__ import annotations

import atexit
import ctypes
import gc
import importlib
import json
import os
import signal
import socket
import sys
from contextlib import suppress
from typing import Any, NoReturn

PR_CAPBSET_DROP = 24
LISTING_ATTRIBUTES = ("file_mapping", "suffix_map", "suffix_order")
PRELOADED = """
    salt.scripts salt.cli.call salt.minion salt.state salt.template salt.output salt.client.ssh.client
    salt.utils.templates salt.utils.jinja salt.utils.gitfs salt.utils.http salt.utils.cloud salt.utils.dns
    salt.utils.pkg.deb salt.utils.pkg.rpm salt.utils.systemd salt.utils.timed_subprocess salt.utils.vt
    salt.utils.find salt.utils.filebuffer salt.serializers.yaml salt.serializers.json
    salt.master salt.runner salt.utils.x509 salt.utils.vmware salt.utils.aws salt.utils.dockermod salt.output.nested
    salt.client.ssh.state pip._internal.exceptions OpenSSL smtplib sqlite3 plistlib
"""


def checked(status: int) -> None:
    if status != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def join_root(request: dict[str, Any]) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    kinds = ("ipc", "uts", "net", "pid", "cgroup", "mnt")
    for namespace in [os.open(f"/proc/{request['pid']}/ns/{kind}", os.O_RDONLY) for kind in kinds]:
        checked(libc.setns(namespace, 0))
        os.close(namespace)
    for capability in request["dropped"]:
        checked(libc.prctl(PR_CAPBSET_DROP, capability, 0, 0, 0))
    os.chdir(request["cwd"])


def salt_call(request: dict[str, Any]) -> NoReturn:
    os.environ.clear()
    os.environ.update(request["env"])
    sys.path[:0] = filter(None, os.environ.get("PYTHONPATH", "").split(":"))
    sys.argv[:] = [os.path.join(os.path.dirname(sys.executable), "salt-call"), *request["argv"]]
    signal.alarm(request["timeout"])
    code: object = 0
    try:
        sys.modules["salt.scripts"].salt_call()
    except SystemExit as ending:
        code = ending.code or 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
        code = 1
    if not isinstance(code, int):
        print(code, file=sys.stderr)
        code = 1
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code & 0xFF)


def list_own_modules_once() -> None:
    """Half of a call's time goes to a hundred listings of Salt's own folders, which are read-only in a root."""
    loader = sys.modules["salt.loader.lazy"].LazyLoader
    list_modules = loader._refresh_file_mapping
    listed: dict[str, dict[str, Any]] = {}

    def remembering(self: Any) -> None:
        folders = [folder for folder in self.module_dirs if os.path.exists(folder)]
        if not all(folder.startswith(sys.prefix + "/") for folder in folders):
            list_modules(self)
            return
        settings = [self.opts.get(name) for name in ("optimization_order", "cython_enable", "enable_zip_modules")]
        key = repr([folders, sorted(self.disabled), self.static_modules, self.suffix_order, settings])
        if key not in listed:
            list_modules(self)
            listed[key] = {name: getattr(self, name).copy() for name in LISTING_ATTRIBUTES}
        for name, value in listed[key].items():
            setattr(self, name, value.copy())

    loader._refresh_file_mapping = remembering


def exit_code(pid: int) -> int:
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def serve(channel: socket.socket) -> None:
    while True:
        message, streams, _, _ = socket.recv_fds(channel, 1 << 20, 3)
        if not message:
            return
        if (outer := os.fork()) == 0:
            channel.close()
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
                os.close(stream)
            request = json.loads(message)
            join_root(request)
            # Only a child of this process is in the root's PID namespace.
            if (inner := os.fork()) == 0:
                salt_call(request)
            os._exit(exit_code(inner) & 0xFF)
        for stream in streams:
            os.close(stream)
        channel.send(str(exit_code(outer)).encode())


def main() -> None:
    for name in PRELOADED.split():
        # The releases differ in what they ship.
        with suppress(ImportError):
            importlib.import_module(name)
    list_own_modules_once()
    gc.freeze()
    gc.disable()
    serve(socket.socket(fileno=int(sys.argv[1])))


if __name__ == "__main__":
    main()
