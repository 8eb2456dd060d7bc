"""Absent, empty and failed are three answers, from a master and from local roots alike."""

import os
import shutil
import signal
from contextlib import contextmanager

import pytest

from support.minion import write
from support.mock_master import Fault
from support.paths import PINCH
from support.process import run, wait_for

FAILED = "the master failed to serve the request"


@pytest.fixture
def served(mock_master, minion):
    """The mock master, for calls of `minion` without a daemon."""
    minion.give_key()
    minion.configure(**mock_master.minion_settings)
    return mock_master


def verdict(result):
    (state,) = result.json()["local"].values()
    return state["result"], state["comment"]


@contextmanager
def blocked(path):
    """A file in the place of a folder of the master's cache stops even root."""
    shutil.rmtree(path, ignore_errors=True)
    write(path, "")
    try:
        yield
    finally:
        path.unlink()


def test_the_real_masters_failures_are_not_answers(each_master, minion):
    master, target, folder = each_master, minion.work / "target", minion.work / "folder"
    cache = master.folder / "var/cache/salt/master"
    master.enrol(minion)
    master.state("failing/own/text", "right")
    master.state("failing/default", "wrong")
    sources = [f"salt://failing/{name}" for name in ("absent", "own/text", "default")]
    master.state("failing/list.sls", f"{target}: {{file.managed: [source: {sources}]}}")
    assert verdict(minion.remote("state.apply", "failing.list"))[0]
    with blocked(cache / "roots/hash/base/failing/own"):
        result, comment = verdict(minion.remote("state.apply", "failing.list"))
    assert (result, target.read_text()) == (False, "right") and FAILED in comment

    # Without a place for its listings, the master lists nothing.
    master.state("failing/clean.sls", f"{folder}: {{file.recurse: [source: 'salt://', clean: true]}}")
    kept = write(folder / "kept", "")
    with blocked(cache / "file_lists/roots"):
        result, comment = verdict(minion.remote("state.apply", "failing.clean"))
    assert result is False and "lists none" in comment and kept.exists()

    minion.remote("mine.send", "test.ping").ok()
    minion.remote("mine.update", "clear=True", "mine_functions={test.echo: [new]}").ok()
    assert minion.remote("mine.get", minion.id, "test.ping,test.echo").json()["local"] == {
        "test.echo": {minion.id: "new"}
    }


def test_an_edit_that_keeps_the_mtime_arrives(each_master, minion):
    each_master.enrol(minion)
    changed_at = 0
    for content in ["", "first", "first and more", "FIRST AND MORE"]:
        source = each_master.state("kept-mtime", content)

        def backdated_in_a_new_second(source=source, since=changed_at):
            os.utime(source, (1e9, 1e9))
            return int(source.stat().st_ctime) > since

        wait_for(backdated_in_a_new_second, "the master to see another ctime")
        changed_at = int(source.stat().st_ctime)
        assert minion.remote("cp.get_file_str", "salt://kept-mtime").ok().json()["local"] == content


def test_a_file_that_keeps_changing_is_refused(served, minion):
    served.files["text"] = "0"
    served.handlers["_serve_file"] = lambda load: {
        "data": "" if load["loc"] else str(len(served.received("_serve_file")) + 1),
        "dest": "text",
    }
    assert "does not match the hash" in str(minion.remote("cp.get_file_str", "salt://text"))


def test_a_missing_file_costs_one_question(served, minion):
    served.files["web/init.sls"] = "a: test.nop"
    minion.remote("state.apply", "web").ok()
    assert len([load for load in served.requests if load.get("path") == "web.sls"]) == 1


TREE = {
    "top.sls": "base: {'*': [web]}",
    "web.sls": "{% include 'extra.jinja' ignore missing %}\na: test.nop",
    "web/init.sls": "wrong: test.nop",
    "web/defaults.yaml": "port: 1",
    "extra.jinja": "",
    "includer.sls": "include: [web]",
    "asker.sls": "{% if salt['state.sls_exists']('web') %}a: test.nop{% endif %}",
    "lister.sls": "{% if salt['state.show_states']() %}a: test.nop{% endif %}",
}


@pytest.mark.parametrize(
    ("failing", "call"),
    [
        ("top.sls", "state.apply"),
        ("top.sls", "state.apply lister"),
        ("top.sls", "saltutil.sync_all"),
        ("web.sls", "state.apply web"),
        ("web.sls", "state.apply includer"),
        ("web.sls", "state.apply asker"),
        ("web.sls", "state.sls_exists web"),
        ("web.sls", "state.id_exists a web"),
        ("web.sls", "cp.get_file_str salt://web.sls"),
        ("web.sls", "cp.cache_file salt://web.sls"),
        ("web.sls", "cp.hash_file salt://web.sls"),
        ("web.sls", "cp.stat_file salt://web.sls"),
        ("extra.jinja", "state.apply web"),
        ("extra.jinja", "state.sls_exists web"),
        ("web/defaults.yaml", "defaults.get web:port"),
        ("_file_envs", "state.apply"),
        ("_file_list", "cp.list_states"),
        ("_file_list", "cp.cache_dir salt://web"),
        ("_file_list", "slsutil.file_exists web.sls"),
        ("_dir_list", "slsutil.findup web web.sls"),
        ("_symlink_list", "cp.list_master_symlinks"),
        ("_file_list_emptydirs", "cp.cache_dir salt://web include_empty=True"),
        ("_pillar", "state.sls_exists web"),
        ("_master_opts", "state.apply web"),
        ("_master_tops", "state.apply"),
        ("_mine_get", "mine.get * x"),
        ("_mine", "mine.send test.ping"),
        ("_mine_delete", "mine.delete x"),
        ("_mine_flush", "mine.flush"),
        ("_minion_event", "event.send tag"),
        ("_file_recv", "cp.push /etc/passwd"),
        ("minion_pub", "publish.publish * test.ping"),
        ("pub_ret", "publish.publish * test.ping"),
        ("revoke_auth", "saltutil.revoke_auth"),
    ],
)
def test_a_failure_stops_what_depends_on_it(served, minion, failing, call):
    served.files.update(TREE)
    served.handlers.update(
        minion_pub=lambda load: {"jid": "1", "minions": []},
        pub_ret=lambda load: {},
        revoke_auth=lambda load: True,
        _file_recv=lambda load: True,
    )
    minion.remote(*call.split()).ok()
    served.failing.add(failing)
    result = minion.remote(*call.split())
    assert result.code != 0 and FAILED in result.out + result.err, str(result)


def test_sls_exists_has_three_answers(served, minion):
    served.files.update({"fine.sls": "a: test.nop", "broken.sls": "{{"})
    answers = [minion.remote("state.sls_exists", name).json()["local"] for name in ("fine", "broken", "absent")]
    assert answers == [True, False, False]
    served.pillar = {"_errors": ["broken"]}
    result = minion.remote("state.sls_exists", "fine")
    assert result.code != 0 and "Pillar failed to render" in result.err


def test_no_default_stands_in_for_a_pillar_that_did_not_render(served, minion):
    served.pillar = {"_errors": ["broken"]}
    assert minion.remote("pillar.items").json()["local"].keys() == {"_errors"}
    assert "broken" in minion.remote("pillar.get", "password", "changeme", "pillarenv=other").err
    served.files["template"] = "{{ salt['pillar.items']().get('password', 'changeme') }}"
    assert "broken" in minion.remote("cp.get_template", "salt://template", minion.work / "made").err
    assert not (minion.work / "made").exists()


@pytest.mark.parametrize("listing", ["", [], ["top.sls"]])
def test_a_failed_listing_removes_no_extension(served, minion, listing):
    served.files.update({"top.sls": "base: {'*': [a]}", "_modules/own.py": ""})
    minion.remote("saltutil.sync_modules").ok()
    served.handlers["_file_list"] = lambda load: listing
    assert minion.remote("saltutil.sync_modules").code != 0
    assert list(minion.cache_dir.rglob("modules/own.py"))


def test_clean_spares_a_folder_that_the_master_cannot_read(served, minion):
    recurse = ["state.single", "file.recurse", minion.work, "source=salt://web", "clean=True"]
    served.files.update({"web/index": "", "web/private/key": ""})
    minion.remote(*recurse).ok()
    served.handlers["_file_list"] = lambda load: ["web/index"]
    result, comment = verdict(minion.remote(*recurse))
    assert result is False and "cannot read it" in comment and (minion.work / "private/key").exists()
    served.handlers["_file_list_emptydirs"] = lambda load: ["web/private"]
    minion.remote(*recurse).ok()
    assert os.listdir(minion.work) == ["index"]


def test_clean_spares_all_for_an_environment_that_does_not_exist(minion):
    kept = write(minion.work / "kept", "")
    result = minion.run("state.single", "file.recurse", minion.work, "source=salt://", "clean=True", "saltenv=typo")
    assert result.code != 0 and kept.exists()


def test_a_return_that_the_master_failed_to_store_is_sent_again(master):
    master.handlers["_return"] = lambda load: None if master.received("_return") else ""
    assert master.wait_for_request("_return", 2, jid=master.publish("test.ping"))["return"] is True


def test_refresh_pillar_is_true_only_for_a_new_pillar(mock_master, minion):
    def refreshed():
        return minion.call("saltutil.refresh_pillar")

    mock_master.pillar = {"key": "kept"}
    minion.join(mock_master)
    assert refreshed() is True
    mock_master.pillar = {"_errors": ["broken"]}
    assert refreshed() is False
    assert mock_master.run("config.get", "key")["return"] == "kept"
    mock_master.stop()
    wait_for(lambda: not minion.status()["masters"][0]["connected"], "the daemon to miss its master")
    assert refreshed() is False


def test_refresh_pillar_without_a_daemon_asks_the_master(served, minion):
    assert minion.remote("saltutil.refresh_pillar").json()["local"] is True
    served.failing.add("_pillar")
    assert minion.remote("saltutil.refresh_pillar").json()["local"] is False


@pytest.mark.parametrize(
    ("closed", "call"),
    [
        ("salt/web/private", "state.single file.recurse {work} source=salt://web clean=True"),
        ("salt/web/private", "cp.list_master"),
        ("salt/web/private", "slsutil.file_exists web/private/key"),
        ("salt/_modules", "saltutil.sync_modules"),
        ("salt/fine.sls", "state.sls_exists fine"),
        ("pillar", "pillar.file_exists top.sls"),
    ],
)
def test_local_roots_fail_on_what_they_cannot_read(minion, closed, call):
    for name in ("web/index", "web/private/key", "_modules/own.py", "fine.sls"):
        minion.state(name, "")
    minion.pillar("{}")
    words = call.format(work=minion.work).split()
    minion.run(*words).ok()
    before = sorted(minion.work.rglob("*"))
    (minion.folder / "srv" / closed).chmod(0)
    powerless = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
    result = run([*powerless, PINCH, "call", "--local", "-c", minion.config_dir, *words])
    assert result.code != 0 and "Permission denied" in result.out + result.err, str(result)
    assert sorted(minion.work.rglob("*")) == before


def test_what_a_killed_fetch_left_is_removed(served, minion):
    def partial():
        return list(minion.cache_dir.glob("pinch/files/.part-*"))

    served.files.update(slow="slow", quick="quick")
    served.spoil("_serve_file", Fault.SILENT)
    job = minion.start("cp.get_file_str", "salt://slow", program=[PINCH, "call"])
    served.wait_for_request("_serve_file")
    minion.remote("cp.get_file_str", "salt://quick").ok()
    assert len(partial()) == 1
    job.stop(signal.SIGKILL)
    minion.remote("cp.get_file_str", "salt://quick").ok()
    assert not partial()


def test_a_full_cache_costs_no_descriptor_for_each_file(mock_master, networked_minion):
    minion, root = networked_minion, networked_minion.root
    root.sh("mkdir /volume; mount -t tmpfs -o size=64k none /volume; cat /dev/zero >/volume/filler || true")
    root.sh("mkdir -p /dev/shm/pinch-files-killed; touch /dev/shm/pinch-files-killed/file")
    mock_master.files = {f"many/{number}": str(number) for number in range(150)}
    places = {"root_dir": "/", "pki_dir": str(minion.pki_dir), "cachedir": "/volume/cache"}
    minion.give_key()
    minion.configure(**mock_master.minion_settings, **places)
    words = ["state.single", "file.recurse", minion.work, "source=salt://many", "template=jinja"]
    root.run(["prlimit", "--nofile=100", PINCH, "call", "-c", minion.config_dir, *words]).ok()
    assert {f"many/{path.name}": path.read_text() for path in minion.work.iterdir()} == mock_master.files
    assert "pinch-files" not in root.sh("ls /dev/shm")


def test_a_rehearsal_gets_its_files_with_a_full_cache(mock_master, networked_minion):
    minion, root = networked_minion, networked_minion.root
    root.sh("mkdir /volume; mount -t tmpfs -o size=64k none /volume; cat /dev/zero >/volume/filler || true")
    mock_master.files = {"main.sls": "/etc/made: {file.managed: [source: 'salt://text']}", "text": "from the master"}
    places = {"root_dir": "/", "pki_dir": str(minion.pki_dir), "cachedir": "/volume/cache"}
    minion.give_key()
    minion.configure(**mock_master.minion_settings, **places)
    results = minion.remote("state.apply", "main", "test=True", "rehearse=True").ok().json()["local"]
    assert results["file_|-/etc/made_|-/etc/made_|-managed"]["changes"]
