"""Reads the layout of a built source tree: the order of its folders, what each file uses, and what it registers."""

from __future__ import annotations

import re
import struct
import tempfile
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from support import process
from support.paths import SOURCE

TOPS = ("common", "states", "agent")
SECTIONS = {"pinch_states": "state", "pinch_functions": "function", "pinch_kinds": "kind"}


class Use(NamedTuple):
    user: str
    used: str
    how: str


class Row(NamedTuple):
    sort: str
    name: str
    file: str


class Layout:
    """Files and folders are paths relative to `source`."""

    def __init__(self, source: Path, build: Path) -> None:
        self.source = source
        self.build = build
        found = (path for top in TOPS for path in (source / top).rglob("*.[ch]"))
        self.files = sorted(path.relative_to(source).as_posix() for path in found)
        self.folders = [folder for top in TOPS for folder in self._folders_in(top)]

    def text(self, file: str) -> str:
        return (self.source / file).read_text()

    def _folders_in(self, folder: str) -> list[str]:
        inner = re.findall(r"^include (\S+)/local\.mk$", self.text(f"{folder}/local.mk"), re.MULTILINE)
        return [found for each in inner for found in self._folders_in(each)] or [folder]

    def folder_of(self, file: str) -> str | None:
        return next((folder for folder in self.folders if file.startswith(f"{folder}/")), None)

    @cached_property
    def includes(self) -> list[Use]:
        pattern = re.compile(r'^\s*#\s*include\s*"([^"]+)', re.MULTILINE)
        return [Use(file, header, "includes") for file in self.files for header in pattern.findall(self.text(file))]

    @cached_property
    def _objects(self) -> dict[str, str]:
        """Each object, to its source."""
        return {self._object_of(Path(file)): file for file in self.files if file.endswith(".c")}

    def _object_of(self, source: Path) -> str:
        plain = self.build / source.with_suffix(".o")
        # Automake puts the program's name in front when it has flags of its own.
        found = [plain] if plain.exists() else list(plain.parent.glob(f"*-{plain.name}"))
        assert found, f"{source} has no object: build first, and name it in its folder's local.mk"
        return found[0].relative_to(self.build).as_posix()

    @cached_property
    def links(self) -> list[Use]:
        listing = process.run(["nm", "-A", "-g", "-P", *self._objects], cwd=self.build).ok().out
        definers, needs = {}, []
        for line in listing.splitlines():
            name, symbol, letter = line.split()[:3]
            file = self._objects[name.removesuffix(":")]
            if letter in "Uwv":
                needs.append((file, symbol))
            else:
                definers[symbol] = file
        return [Use(file, definers[symbol], f"links to {symbol} of") for file, symbol in needs if symbol in definers]

    def _table_owners(self) -> dict[str, list[str]]:
        """For each section, the object of each of its tables, in the order of the files."""
        owners: dict[str, list[str]] = {section: [] for section in SECTIONS}
        for block in process.run(["size", "-A", *self._objects], cwd=self.build).ok().out.split("\n\n\n"):
            for section, size in re.findall(rf"^({'|'.join(SECTIONS)}) +(\d+)", block, re.MULTILINE):
                owners[section] += [block.split()[0]] * (int(size) // struct.calcsize("P"))
        return owners

    @cached_property
    def rows(self) -> list[Row]:
        """From the built tables, because macros hide some rows from a search of the sources."""
        owners = self._table_owners()
        objects = [name for name in self._objects if any(name in names for names in owners.values())]
        with tempfile.TemporaryDirectory() as scratch:
            lister = Path(scratch, "list_rows")
            # Only the tables are read, so what their functions call may stay unresolved.
            flags = ["-D_GNU_SOURCE", f"-I{SOURCE}", "-static", "-Wl,--unresolved-symbols=ignore-all"]
            main = Path(__file__).with_name("list_rows.c")
            process.run(["cc", *flags, "-o", lister, main, *objects], cwd=self.build).ok()
            lines = [line.split() for line in process.run([lister]).ok().out.splitlines()]
        return [Row(SECTIONS[part], name, self._objects[owners[part][int(table)]]) for part, table, name in lines]
