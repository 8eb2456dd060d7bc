"""Runs each linter on the files of its language: usage: lint.py [--format] [FILE...]

clang-tidy is the slow one, so a clean result is remembered under a digest of all that it depends on.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.paths import BUILD, CACHE, SOURCE

TOOLS = Path(sys.executable).parent
# One function at a time: following calls takes several times as long, and invents faults where it gives up.
ANALYZER_DEPTH = ["-Xclang", "-analyzer-config", "-Xclang", "ipa=none,max-nodes=8000"]
# Tests need no annotations; data for tests is not ours to restyle.
UNTYPED = re.compile(r"(^|/)(test_[^/]*|conftest)\.py$")
DATA = re.compile(r"^tests/.*/(data|fixtures|corpus)/")


def output_of(*argv: str | Path, stdin: str | None = None) -> str:
    return subprocess.run(argv, input=stdin, check=True, stdout=subprocess.PIPE, text=True).stdout


def complaints_of(*argv: str | Path) -> str:
    done = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return (done.stdout or f"{argv[0]} exited with {done.returncode}\n") if done.returncode else ""


def is_shell(name: str) -> bool:
    with open(name, "rb") as stream:
        return name.endswith((".sh", ".bash")) or bool(re.match(rb"#!.*\b(ba)?sh\b", stream.readline(80)))


class Tidy:
    def __init__(self) -> None:
        rule = "flags: ; $(info $(DEFS) $(AM_CPPFLAGS) $(libexec_flag) $(record_flag) $(CPPFLAGS))"
        printed = output_of("make", "-s", "--no-print-directory", "-C", BUILD, f"--eval={rule}", "flags")
        # make may first configure the build anew, and say so.
        flags = shlex.split(printed.splitlines()[-1])
        self.flags = [flag for flag in flags if not flag.startswith("-I.")]
        self.flags += ["-std=gnu11", "-I.", f"-I{os.path.relpath(BUILD)}"]
        self.setup = output_of("clang-tidy", "--version") + Path(".clang-tidy").read_text() + str(ANALYZER_DEPTH)
        self.clean = CACHE / "clang-tidy"
        self.clean.mkdir(parents=True, exist_ok=True)

    def __call__(self, name: str) -> str:
        expanded = subprocess.run(["gcc", "-E", "-P", "-C", *self.flags, name], capture_output=True).stdout
        mark = self.clean / hashlib.sha256(self.setup.encode() + Path(name).read_bytes() + expanded).hexdigest()
        if mark.exists():
            return ""
        complaints = complaints_of("clang-tidy", "--quiet", name, "--", *self.flags, *ANALYZER_DEPTH)
        if not complaints:
            mark.touch()
        return re.sub(r"^\d+ warnings? generated\.\n", "", complaints, flags=re.MULTILINE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", action="store_true", help="rewrite the files in the project's style")
    parser.add_argument("files", nargs="*")
    arguments = parser.parse_args()
    os.chdir(SOURCE)
    if missing := [name for name in arguments.files if not Path(name).exists()]:
        parser.error(f"no such file: {' '.join(missing)}")
    listed = output_of("git", "ls-files", "-z", "-co", "--exclude-standard", "--", *arguments.files).split("\0")
    files = [name for name in listed if Path(name).is_file() and not DATA.match(name)]
    c = [name for name in files if name.endswith((".c", ".h"))]
    python = [name for name in files if name.endswith(".py")]
    ruff = TOOLS / "ruff"

    commands: list[tuple[list[str | Path], list[str]]]
    if arguments.format:
        commands = [
            (["clang-format", "-i"], c),
            ([ruff, "check", "-q", "--no-cache", "--select=I,F401", "--fix"], python),
            ([ruff, "format", "-q", "--no-cache"], python),
        ]
    else:
        commands = [
            (["clang-format", "--dry-run", "--Werror"], c),
            ([ruff, "check", "-q", "--no-cache"], python),
            ([ruff, "format", "-q", "--no-cache", "--diff"], python),
            ([TOOLS / "mypy", f"--cache-dir={BUILD}/mypy"], [name for name in python if not UNTYPED.search(name)]),
            (["shellcheck", "--external-sources"], [name for name in files if is_shell(name)]),
        ]
    complaints = [complaints_of(*command, *names) for command, names in commands if names]
    if not arguments.format and (units := [name for name in c if name.endswith(".c")]):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            complaints += pool.map(Tidy(), units)
    print("".join(complaints), end="")
    return int(any(complaints))


if __name__ == "__main__":
    sys.exit(main())
