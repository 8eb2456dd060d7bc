"""The password in a URL reaches a real server, and no command line."""

import base64
import functools
import http.server
import threading
import zipfile
from urllib.parse import quote, urlsplit

import pytest

from support import process
from support.paths import PINCH

pytestmark = pytest.mark.release_only

PASSWORD = "s3cr3t/@#'$x"
BACKEND = """
import shutil
def build_wheel(folder, *rest, **more):
    shutil.copy("built-1-py3-none-any.whl", folder)
    return "built-1-py3-none-any.whl"
"""


class Guarded(http.server.SimpleHTTPRequestHandler):
    """Serves a folder to one user, also as a proxy."""

    def do_GET(self):
        wanted = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
        self.path = urlsplit(self.path).path
        if wanted in (self.headers["Authorization"], self.headers["Proxy-Authorization"]):
            super().do_GET()
            return
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="tests"')
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *words):
        pass


def write_wheel(folder, name):
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        wheel.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{name}-1.dist-info/RECORD", "")


@pytest.fixture
def url(tmp_path):
    """Of a server with the wheels one to four, and a repository whose build needs the first."""
    served = tmp_path / "served"
    for name in ("one", "two", "three", "four"):
        write_wheel(served / name, name)
    write_wheel(served / "source", "built")
    (served / "source/backend.py").write_text(BACKEND)
    (served / "source/pyproject.toml").write_text(
        '[build-system]\nrequires = ["one"]\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )
    script = """
        git init -q -b main && git add . && git -c user.name=a -c user.email=a@localhost commit -qm first
        git clone -q --bare . ../repo.git && git -C ../repo.git update-server-info
    """
    process.run(["sh", "-ec", script], cwd=served / "source").ok()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Guarded, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://me:{quote(PASSWORD, safe='')}@127.0.0.1:{server.server_port}"
        server.shutdown()


def traced(minion, sls):
    """Applies states that must succeed and show no password. Returns every command line."""
    minion.state("main.sls", sls)
    trace = minion.folder / "trace"
    call = [PINCH, "call", "--local", "-c", minion.config_dir, "--out", "json", "state.apply", "main"]
    strace = ["strace", "-f", "--seccomp-bpf", "-s", "4096", "-o", trace, "-e", "trace=execve"]
    clean = ["env", "-i", "PATH=/usr/bin:/bin", f"HOME={minion.folder}", "PIP_CONFIG_FILE=/dev/null"]
    done = process.run([*clean, *strace, *call]).ok()
    assert "s3cr3t" not in done.out + done.err
    assert [line for line in trace.read_text().splitlines() if "s3cr3t" in line] == []
    return trace.read_text()


def test_git(minion, url):
    work = minion.work
    process.run(["git", "clone", "-q", f"{url}/repo.git", work / "old"]).ok()
    (minion.folder / ".gitconfig").write_text("[credential]\nhelper = store\n")
    trace = traced(
        minion,
        f"""
        {url}/repo.git: {{git.latest: [target: {work}/latest, submodules: true]}}
        b: {{git.detached: [name: "{url}/repo.git", target: {work}/detached, rev: main]}}
        c: {{git.cloned: [name: "{url}/repo.git", target: {work}/cloned]}}
        d: {{git.latest: [name: "{url}/repo.git", target: {work}/old]}}
        """,
    )
    assert "git-remote-http" in trace
    for name in ("latest", "detached", "cloned", "old"):
        assert (work / name / "backend.py").exists()
        assert "s3cr3t" not in (work / name / ".git/config").read_text()
    assert not (minion.folder / ".git-credentials").exists()


def test_git_settings(minion, url):
    sls = f"""
        a: {{git.config_set: [name: "url.{url}/.insteadOf", value: first, global: true]}}
        b: {{git.config_set: [name: "url.{url}/.insteadOf", multivar: [second, third], global: true]}}
        c: {{git.config_set: [name: http.proxy, value: 'me:s3cr3t&\\1"/@127.0.0.1:1', global: true]}}
    """
    traced(minion, sls)
    listed = process.run(["git", "config", "--file", minion.folder / ".gitconfig", "--list"]).ok().out.splitlines()
    assert listed == [
        f"url.{url}/.insteadof=second",
        f"url.{url}/.insteadof=third",
        'http.proxy=me:s3cr3t&\\1"/@127.0.0.1:1',
    ]
    assert "--edit" not in traced(minion, sls.replace("value: first", "multivar: [second, third]"))


def test_pip(minion, url):
    work, bare = minion.work, "http://" + url.rpartition("@")[2]
    (work / "outer.txt").write_text("-r inner.txt\n")
    (work / "inner.txt").write_text(f"--extra-index-url {url}/\nthree\n")
    shared = f"bin_env: /usr/bin/python3, target: {work}/site"
    trace = traced(
        minion,
        f"""
        a: {{pip.installed: [name: "built @ git+{url}/repo.git@main", index_url: "{url}/", {shared}]}}
        b:
          pip.installed: [requirements: {work}/outer.txt, index_url: "{bare}/none", find_links: "{url}/two/",
                          extra_args: [two, "{url}/one/one-1-py3-none-any.whl"], {shared}]
        four: {{pip.installed: [index_url: "{bare}/", proxy: "{url}", {shared}]}}
        """,
    )
    assert "git-remote-http" in trace
    assert '"--prefix"' in trace, "pip started no pip for the build"
    installed = sorted(path.name.partition("-")[0] for path in (work / "site").iterdir())
    assert installed == ["built", "four", "one", "three", "two"]


def test_pip_refuses_two_logins_for_one_host(minion, url):
    other = url.replace("me:", "you:")
    arguments = f'[index_url: "{url}", extra_index_url: "{other}", bin_env: /usr/bin/python3, target: {minion.work}]'
    result = minion.apply(f"one: {{pip.installed: {arguments}}}")["one"]
    assert (result["result"], "different logins for 127.0.0.1" in result["comment"]) == (False, True)


def test_a_state_that_is_held_back_shows_no_password(minion, url):
    minion.state("main.sls", f"a: test.nop\n{url}/repo.git: {{git.latest: [target: {minion.work}, onchanges: [a]]}}")
    assert "s3cr3t" not in minion.run("state.apply", "main").ok().out


def test_a_cifs_password_goes_by_the_environment(root, root_minion):
    root.write("/sbin/mount.cifs", '#!/bin/sh\necho "$PASSWD" "$@" >/tmp/given\n', 0o755)
    root_minion.call("mount.mount", "/mnt", "//127.0.0.1/a", "fstype=cifs", "opts=username=me,password=s3cr3t")
    password, *words = root.read("/tmp/given").split()
    assert (password, words[-1]) == ("s3cr3t", "rw,username=me")
