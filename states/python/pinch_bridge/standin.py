"""What custom modules most often import from Salt, for hosts that have a plain python3 and no Salt."""

from __future__ import annotations

import collections
import contextlib
import copy
import functools
import importlib.util
import ipaddress
import json
import os
import shutil
import sys
import tempfile
import types
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Callable

from pinch_bridge import lacks

Function = Callable[..., Any]


class SaltException(Exception):
    def __init__(self, message: object = "") -> None:
        super().__init__(str(message))
        self.message = self.strerror = str(message)


class CommandExecutionError(SaltException):
    def __init__(self, message: object = "", info: object = None) -> None:
        self.error = str(message)
        self.info = info
        super().__init__(f"{message}. Additional info follows:\n\n{info}" if info else message)


@functools.lru_cache(maxsize=None)
def _exception_named(name: str) -> type:
    """All others differ only in their names."""
    if not name[0].isupper():
        raise AttributeError(name)
    return type(name, (SaltException,), {})


def _exceptions() -> dict[str, Any]:
    return {
        "__getattr__": _exception_named,
        "SaltException": SaltException,
        "CommandExecutionError": CommandExecutionError,
        "SaltInvocationError": type("SaltInvocationError", (SaltException, TypeError), {}),
        "ArgumentValueError": type("ArgumentValueError", (CommandExecutionError,), {}),
        "CheckError": type("CheckError", (CommandExecutionError,), {}),
    }


def which(program: str) -> str | None:
    return shutil.which(program) or shutil.which(program, path="/usr/local/sbin:/usr/sbin:/sbin:/usr/bin:/bin")


def which_bin(programs: Iterable[str]) -> str | None:
    return next(filter(None, map(which, programs)), None)


def mkstemp(*arguments: Any, **keywords: Any) -> str:
    descriptor, path = tempfile.mkstemp(*arguments, **keywords)
    os.close(descriptor)
    return str(path)


@contextlib.contextmanager
def set_umask(mask: int) -> Iterator[None]:
    before = os.umask(mask)
    try:
        yield
    finally:
        os.umask(before)


def to_text(text: str | bytes, encoding: str | None = None, errors: str = "strict") -> str:
    return text if isinstance(text, str) else text.decode(encoding or "utf-8", errors)


def to_bytes(text: str | bytes, encoding: str | None = None, errors: str = "strict") -> bytes:
    return text.encode(encoding or "utf-8", errors) if isinstance(text, str) else bytes(text)


def decode(data: Any) -> Any:
    if isinstance(data, Mapping):
        return {decode(key): decode(item) for key, item in data.items()}
    if isinstance(data, (list, tuple)):
        return [decode(item) for item in data]
    return to_text(data) if isinstance(data, bytes) else data


def is_true(value: Any = None) -> bool:
    if not isinstance(value, str):
        return value > 0 if isinstance(value, (int, float)) else bool(value)
    try:
        return float(value) > 0
    except ValueError:
        return value.lower() == "true"


def traverse(data: Any, key: str, default: Any = None, delimiter: str = ":") -> Any:
    try:
        for part in key.split(delimiter):
            data = data[int(part) if isinstance(data, list) else part]
    except (LookupError, TypeError, ValueError):
        return default
    return data


def update(target: Any, more: Any, recursive_update: bool = True, merge_lists: bool = False) -> Any:
    for key, new in more.items():
        old = target.get(key)
        if recursive_update and isinstance(old, Mapping) and isinstance(new, Mapping):
            update(old, new, merge_lists=merge_lists)
        elif recursive_update and merge_lists and isinstance(old, list) and isinstance(new, list):
            target[key] = old + [item for item in new if item not in old]
        else:
            target[key] = new
    return target


def compare_dicts(old: Any = None, new: Any = None) -> dict[Any, Any]:
    old, new = old or {}, new or {}
    changed = (key for key in {**old, **new} if key not in old or key not in new or old[key] != new[key])
    return {key: {"old": old.get(key, ""), "new": new.get(key, "")} for key in changed}


def safe_rm(path: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(path)


def requiring(present: bool) -> Callable[[Function], Function]:
    def mark(function: Function) -> Function:
        if not present:
            vars(function)["lacks_dependency"] = True
        return function

    return mark


def depends(*needs: str | bool) -> Callable[[Function], Function]:
    return requiring(all(importlib.util.find_spec(need) if isinstance(need, str) else need for need in needs))


def _helpers(call: Function) -> dict[str, dict[str, Any]]:
    def load_yaml(source: Any) -> Any:
        text = source.read() if hasattr(source, "read") else source
        return call("slsutil.deserialize", "yaml", to_text(text))

    def dump_yaml(data: Any, stream: Any = None, **options: Any) -> Any:
        text = call("slsutil.serialize", "yaml", data, **options) + "\n"
        return stream.write(text) if stream else text

    def merge(base: Any, more: Any, strategy: str = "smart", renderer: str = "yaml", merge_lists: bool = False) -> Any:
        return call("slsutil.merge", copy.deepcopy(base), more, strategy, renderer, merge_lists)

    others = ("windows", "darwin", "freebsd", "openbsd", "netbsd", "sunos", "smartos", "aix", "proxy", "junos")
    return {
        "exceptions": _exceptions(),
        "_compat": {"ipaddress": ipaddress},
        "utils": {},
        "utils.args": {"clean_kwargs": lambda **given: {k: v for k, v in given.items() if not k.startswith("__")}},
        "utils.data": {
            "compare_dicts": compare_dicts,
            "decode": decode,
            "is_true": is_true,
            "traverse_dict_and_list": traverse,
        },
        "utils.decorators": {"depends": depends, "memoize": functools.lru_cache(maxsize=None)},
        "utils.decorators.path": {
            "which": lambda program: requiring(bool(which(program))),
            "which_bin": lambda programs: requiring(bool(which_bin(programs))),
        },
        "utils.dictupdate": {"update": update, "merge": merge},
        "utils.files": {"fopen": open, "mkstemp": mkstemp, "safe_rm": safe_rm, "set_umask": set_umask},
        "utils.json": {name: getattr(json, name) for name in ("dump", "dumps", "load", "loads")},
        "utils.odict": {"OrderedDict": collections.OrderedDict},
        "utils.path": {"which": which, "which_bin": which_bin, "join": os.path.join, "os_walk": os.walk},
        "utils.platform": {"is_linux": lambda: True, **{f"is_{other}": lambda: False for other in others}},
        "utils.stringutils": {"to_str": to_text, "to_unicode": to_text, "to_bytes": to_bytes},
        "utils.yaml": {"safe_load": load_yaml, "load": load_yaml, "safe_dump": dump_yaml, "dump": dump_yaml},
    }


def utility(name: str) -> Function | None:
    """The helpers by their names in __utils__."""
    module, _, function = name.rpartition(".")
    return getattr(sys.modules.get(f"salt.utils.{module}"), function, None)


def _lacking(module: str, name: str) -> None:
    if not name.startswith("__"):
        lacks.note_library(f"{module}.{name}")
    raise AttributeError(f"{module}.{name} needs Salt's Python library: install salt-common, or set pinch:python")


def install(call: Function) -> None:
    """`call` runs one of pinch's functions by name."""
    for name, members in {"": {}, **_helpers(call)}.items():
        module = types.ModuleType(f"salt.{name}".rstrip("."))
        module.__path__ = []
        vars(module).update({"__getattr__": functools.partial(_lacking, module.__name__), **members})
        sys.modules[module.__name__] = module
        parent, _, child = module.__name__.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, module)
