"""What a tree's grain modules asked for in vain, and every installation of Salt would have given them."""

from __future__ import annotations

import sys
import traceback
from typing import Any

GRAINS_PREFIX = "pinch_grains_"

# By the names that they are imported under: what each supported release of Salt brings along.
SALT_PACKAGES = frozenset(
    {
        *("aiohttp", "attr", "attrs", "certifi", "cffi", "charset_normalizer", "cheroot", "cherrypy", "croniter"),
        *("Cryptodome", "cryptography", "dateutil", "distro", "filelock", "frozenlist", "git", "gnupg", "idna"),
        *("importlib_metadata", "jaraco", "jinja2", "jmespath", "libcloud", "looseversion", "markupsafe"),
        *("more_itertools", "msgpack", "multidict", "OpenSSL", "packaging", "pip", "psutil", "pyasn1", "pycparser"),
        *("requests", "setproctitle", "setuptools", "tornado", "urllib3", "virtualenv", "yaml", "yarl", "zipp", "zmq"),
    }
)

# By the grain module's file name. They are noted as they happen, because modules often catch the error and decline.
noted: dict[str, str] = {}


def _note(lack: str) -> None:
    for frame, _ in traceback.walk_stack(sys._getframe()):
        # An installed package that tries another one has its own way of doing without.
        if "-packages/" in frame.f_code.co_filename and "pinch_bridge" not in frame.f_code.co_filename:
            return
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(GRAINS_PREFIX):
            noted.setdefault(module[len(GRAINS_PREFIX) :].partition(".")[0], lack)
            return


def note_library(name: str) -> None:
    _note(f"needs {name} of Salt's Python library (install salt-common, or set pinch:python)")


class _LastFinder:
    """Stands last among the finders, so it sees only the imports that fail."""

    def __init__(self, has_library: bool) -> None:
        self._has_library = has_library

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name in SALT_PACKAGES:
            _note(f"needs the Python package {name} (install it for {sys.executable}, or set pinch:python)")
        elif name.startswith("salt.") and not self._has_library:
            note_library(name)


def watch_imports(has_library: bool) -> None:
    sys.meta_path.append(_LastFinder(has_library))
