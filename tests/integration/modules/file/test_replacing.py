"""What is replaced goes only once the new stands, and a template outlives its own output."""

import os

import pytest

from support import process
from support.minion import write
from support.trees import one, sls, snapshot

SMALL = "/mnt/small"
TEMPLATE = "{{ 40 + 2 }}\n"


@pytest.fixture
def small(root_minion):
    """A disk with an old folder `app`, and no room for the new one, which is /srv/new/app."""
    root_minion.root.sh(f"""
        mkdir -p {SMALL} /srv/new/app/was-file; mount -t tmpfs -o size=128k none {SMALL}
        mkdir -p {SMALL}/app/was-folder; cd {SMALL}/app
        for name in a stranger was-file was-folder/inner z; do echo old >$name; done; ln z ../linked
        cd /srv/new/app; for name in a added was-file/inner was-folder; do echo new >$name; done; seq 50000 >z
        tar -C /srv/new -czf /srv/new.tgz app/a app/added app/was-file app/was-folder app/z
        git init -q /srv/repo; cp z /srv/repo; cd /srv/repo; git add z
        git -c user.name=t -c user.email=t commit -qmt""")
    return root_minion.root.path(SMALL)


REPLACEMENTS = {
    "copy": ("file.copy", {"name": f"{SMALL}/app", "source": "/srv/new/app", "force": True}),
    "copy-file": ("file.copy", {"name": f"{SMALL}/app", "source": "/srv/new/app/z", "force": True}),
    "copy-onto-file": ("file.copy", {"name": f"{SMALL}/app/a", "source": "/srv/new/app", "force": True}),
    "rename": ("file.rename", {"name": f"{SMALL}/app", "source": "/srv/new/app", "force": True}),
    "clean": ("archive.extracted", {"name": SMALL, "source": "/srv/new.tgz", "clean": True}),
    "clean-parent": ("archive.extracted", {"name": f"{SMALL}/app", "source": "/srv/new.tgz", "clean_parent": True}),
    "clone": ("git.latest", {"name": "/srv/repo", "target": f"{SMALL}/app", "force_clone": True}),
    "detach": ("git.detached", {"name": "/srv/repo", "rev": "HEAD", "target": f"{SMALL}/app", "force_clone": True}),
}


@pytest.mark.parametrize("name", REPLACEMENTS)
def test_a_full_disk_leaves_the_old_folder(root_minion, small, name):
    function, arguments = REPLACEMENTS[name]
    source = root_minion.root.path("/srv/new")
    before = snapshot(small), snapshot(source)
    failed = one(root_minion, function, **arguments)
    assert (failed["result"], failed["changes"]) == (False, {})
    assert (snapshot(small), snapshot(source)) == before

    root_minion.root.sh(f"mount -o remount,size=4m {SMALL}")
    assert one(root_minion, function, **arguments)["result"]
    left = snapshot(small)
    assert any(entry.get("content", b"").endswith(b"\n50000\n") for entry in left.values())
    assert not [path for path in left if "pinch-" in path]
    if name not in ("clone", "detach"):
        root_minion.call("pinch.undo")
        assert {path: entry.get("content") for path, entry in snapshot(small).items()} == {
            path: entry.get("content") for path, entry in before[0].items()
        }


def test_a_forced_extraction_that_fails_keeps_what_was_in_the_way(root_minion, small):
    assert not one(root_minion, "archive.extracted", name=SMALL, source="/srv/new.tgz", force=True)["result"]
    assert [(small / "app" / name).read_text() for name in ("was-file", "was-folder/inner", "z")] == ["old\n"] * 3


def test_recurse_keeps_the_old_while_the_new_fails(root_minion, small):
    root_minion.state("tree/was-folder", "x" * 200_000)
    before = snapshot(small)
    assert not one(root_minion, "file.recurse", name=f"{SMALL}/app", source="salt://tree", clean=True)["result"]
    assert snapshot(small) == before


def test_a_file_stays_when_no_folder_can_take_its_place(root_minion, pve):
    (pve / "file").write_text("old")
    assert not one(root_minion, "file.directory", name="/etc/pve/file", force=True, user="bin")["result"]
    assert (pve / "file").read_text() == "old"


def test_folders_are_replaced_on_proxmox(root_minion, pve):
    root_minion.root.sh("mkdir -p /srv/new/app/sub; echo new >/srv/new/app/sub/f; tar -C /srv/new -cf /srv/new.tar app")
    for function, arguments in [
        ("archive.extracted", {"name": "/etc/pve/top", "source": "/srv/new.tar", "clean": True}),
        ("file.copy", {"name": "/etc/pve/top/app", "source": "/srv/new/app", "force": True}),
        ("file.rename", {"name": "/etc/pve/top/app", "source": "/srv/new/app", "force": True}),
    ]:
        root_minion.root.sh("rm -rf /etc/pve/top; mkdir -p /etc/pve/top/app; cd /etc/pve/top/app; touch sub old")
        assert one(root_minion, function, **arguments)["result"]
        assert sorted(snapshot(pve.stored("top"))) == ["app", "app/sub", "app/sub/f"]


def test_a_move_that_fails_keeps_a_folder_that_cannot_step_aside(root_minion, pve):
    root_minion.root.sh("mkdir /srv/new /etc/pve/app; echo old >/etc/pve/app/old; seq 300000 >/srv/new/large")
    assert not one(root_minion, "file.rename", name="/etc/pve/app", source="/srv/new", force=True)["result"]
    assert os.listdir(pve / "app") == ["old"] and os.listdir(root_minion.root.path("/srv/new")) == ["large"]


def test_a_failed_init_leaves_the_folder(minion):
    write(minion.work / "data", "old")
    assert not one(minion, "git.present", name=minion.work, force=True, shared="nonsense")["result"]
    assert os.listdir(minion.work) == ["data"]
    assert one(minion, "git.present", name=minion.work, force=True, shared="group")["result"]
    process.run(["git", "-C", minion.work, "fsck"]).ok()
    assert not (minion.work / "data").exists() and minion.work.stat().st_mode & 0o2020 == 0o2020


def test_a_template_is_not_replaced_by_its_output(minion):
    template = minion.state("tree/template", TEMPLATE)
    (minion.work / "link").symlink_to(template)
    os.link(template, minion.work / "hard")

    def managed(name, source, **more):
        return "file.managed", {"name": str(name), "source": str(source), "template": "jinja", **more}

    states = sls(
        plain=managed(template, template),
        url=managed(template, f"file://{template}"),
        tree=managed(template, "salt://tree/template"),
        to_link=managed(minion.work / "link", template),
        from_link=managed(template, minion.work / "link"),
        link_itself=managed(minion.work / "link", minion.work / "link", follow_symlinks=False),
        hard=managed(minion.work / "hard", template),
        recurse=("file.recurse", {"name": str(template.parent), "source": "salt://tree", "template": "jinja"}),
    )
    for words in (["test=True"], []):
        for name, result in minion.apply(states, *words).items():
            assert result["result"] is False and "by its own output" in result["comment"], name
    assert "by its own output" in minion.run("cp.get_template", "salt://tree/template", minion.work / "hard").err
    assert template.read_text() == TEMPLATE

    # A link may give way to the output, and a file that renders to itself loses nothing.
    output = minion.work / "link"
    results = minion.apply(sls(link=managed(output, template, follow_symlinks=False), again=managed(output, output)))
    assert [result["result"] for result in results.values()] == [True, True]
    assert (template.read_text(), output.read_text()) == (TEMPLATE, "42\n")
