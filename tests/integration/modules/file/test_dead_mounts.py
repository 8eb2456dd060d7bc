"""mount_timeout ends every wait for a path, not only those of the file states."""

import subprocess

import pytest

from support import process
from support.fuse import Mount
from support.paths import PINCH
from support.trees import sls

# A process that cannot end makes no leak report.
pytestmark = pytest.mark.release_only

MOUNT = "/mnt/quirk"
COMPLAINT = f"the mount at {MOUNT} did not answer within 1 seconds"
REHEARSE = ["pinch.rehearse", "main"]


@pytest.fixture
def mount(root_minion):
    root_minion.root.sh(f"useradd -M -d {MOUNT}/home alice")
    root_minion.configure(pinch={"mount_timeout": 1})
    mounted = Mount(root_minion.root, MOUNT)
    yield mounted
    (mounted.stored().parent / "quirks/hang").unlink(missing_ok=True)


def start(minion, words):
    """Its output goes through a pipe, which must come to its end too."""
    argv = minion.root.command([PINCH, "call", "--local", "-c", minion.config_dir, "--out=txt", *words])
    return subprocess.Popen([str(word) for word in argv], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def failure_of(run):
    output = run.communicate(timeout=process.PATIENCE)[0]
    assert run.returncode != 0 and COMPLAINT in output, output
    return output


def test_each_look_at_a_dead_mount_ends(root_minion, mount):
    root_minion.state("main.sls", sls(only=("test.nop", {})))
    calls = [
        ["cmd.run", "id", f"cwd={MOUNT}/folder"],
        ["cmd.run", "id", "runas=alice"],
        ["cmd.run", f"{MOUNT}/program", "python_shell=False"],
        ["cmd.run", "id", "python_shell=False", f"prepend_path={MOUNT}"],
        ["state.single", "cmd.run", "id", f"cwd={MOUNT}/folder", "concurrent=True"],
        ["state.single", "ssh_auth.present", "AAAA", "user=alice", "concurrent=True"],
        ["state.single", "user.present", "alice", "concurrent=True"],
        ["state.single", "git.present", f"{MOUNT}/repo", "concurrent=True"],
        REHEARSE,
    ]
    for name in ("list_files", "is_empty", "is_text_file", "file_hashsum", "which"):
        template = root_minion.state(name, f"{{{{ '{MOUNT}/path' | {name} }}}}")
        calls.append(["slsutil.renderer", template, "default_renderer=jinja"])
    mount.switch("hang")
    for run in [start(root_minion, words) for words in calls]:
        failure_of(run)


def test_a_mount_that_dies_during_a_rehearsal(root_minion, mount):
    root = root_minion.root
    states = sls(wait=("cmd.run", {"name": "sleep 611; true"}), stuck=("file.touch", {"name": f"{MOUNT}/file"}))
    root_minion.state("main.sls", states)
    run = start(root_minion, REHEARSE)
    sleeper = process.wait_for(lambda: root.run(["pgrep", "-fx", "sleep 611"]).out.strip(), "the command")
    mount.switch("hang")
    root.sh(f"kill {sleeper}")
    assert "sleep 611" in failure_of(run)
