"""Collects sanitizer reports from every process that a test starts, however deep and whatever becomes of its stderr."""

from __future__ import annotations

import atexit
import functools
import os
import shutil
import tempfile
from pathlib import Path

from support.paths import PINCH


@functools.cache
def report_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="pinch-reports-"))
    folder.chmod(0o1777)
    atexit.register(shutil.rmtree, folder)
    return folder


@functools.cache
def sanitized() -> bool:
    """Whether the build under test has AddressSanitizer."""
    return PINCH.exists() and b"__asan_init" in PINCH.read_bytes()


def redirect_reports() -> None:
    log = f"log_path={report_folder()}/report"
    # GCC's UBSan ignores log_path beside ASan, so it aborts and ASan reports the abort with its stack.
    os.environ["ASAN_OPTIONS"] = f"{log}:handle_abort=1:verify_asan_link_order=0"
    os.environ["UBSAN_OPTIONS"] = f"{log}:halt_on_error=1:abort_on_error=1:print_stacktrace=1"


def take_reports() -> str:
    """Return and forget the reports so far. A test that crashes a process on purpose calls this itself."""
    text = ""
    for report in sorted(report_folder().iterdir()):
        content = report.read_text(errors="replace")
        report.unlink()
        # The rest are notes, such as that LeakSanitizer cannot work in a traced or confined process.
        if "ERROR: " in content or "runtime error" in content:
            text += content
    return text
