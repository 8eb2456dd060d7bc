"""A dry run foresees the policy's refusal for each path that a state would write, and for no other."""

import tarfile

from support.minion import write

REFUSED = {
    "parent": "file.managed: [name: TOP/later/other/file, contents: a, makedirs: true]",
    "backup": "file.managed: [name: TOP/saved/file, contents: a, backup: minion]",
    "edit's backup": "file.replace: [name: TOP/edited, pattern: old, repl: new, backup: .bak]",
    "trial file": "file.managed: [name: TOP/checked, contents: a, check_cmd: 'true', tmp_dir: TOP/safe]",
    "move from": "file.rename: [name: TOP/moved, source: TOP/safe/file]",
    "move to": "file.rename: [name: TOP/safe/moved, source: TOP/plain]",
    "link's backup": "file.symlink: [name: TOP/plain, target: /a, backupname: TOP/safe/backup]",
    "folder's backup": "file.directory: [name: TOP/plain, backupname: TOP/safe/backup]",
    "clean": "file.directory: [name: TOP/mixed, clean: true]",
    "tidy": "file.tidied: [name: TOP/mixed, matches: [kept]]",
    "copy": "file.copy: [name: TOP/mixed, source: TOP/other, force: true]",
    "part": "file.recurse: [name: TOP/mixed, source: 'salt://both']",
    "member": "archive.extracted: [name: TOP/mixed, source: TOP/kept.tar, overwrite: true, enforce_toplevel: false]",
}
ALLOWED = {
    "other part": "file.recurse: [name: TOP/mixed, source: 'salt://one']",
    "other member": "archive.extracted: [name: TOP/mixed, source: TOP/free.tar, enforce_toplevel: false]",
    "forced links": "archive.extracted: [name: TOP/linked, source: TOP/two.tar, force: true, enforce_toplevel: false]",
}


def test_a_dry_run_and_a_real_one_refuse_the_same(minion):
    top = minion.work
    for name in ("safe/file", "saved/file", "edited", "plain", "mixed/kept", "other/stranger"):
        write(top / name, "old")
    for name in ("both/kept", "both/second", "one/first"):
        minion.state(name, "new")
    (top / "linked").mkdir()
    for name in ("a", "b"):
        (top / "linked" / name).symlink_to(top / "safe")
    for name, members in {"kept": ["kept"], "free": ["free"], "two": ["a/file", "b/file"]}.items():
        with tarfile.open(top / f"{name}.tar", "w") as archive:
            for member in members:
                archive.addfile(tarfile.TarInfo(member))
    protected = [f"{top}/{name}" for name in ("safe", "later/own", "edited.bak", "mixed/kept")]
    backups = minion.cache_dir / f"file_backup{top}/saved"
    backups.mkdir(parents=True)
    write(minion.config_dir / "pinch-policy.yaml", f"protect_paths: {[*protected, str(backups)]}")
    sls = "".join(f"{name}: {{{state}}}\n" for name, state in {**REFUSED, **ALLOWED}.items()).replace("TOP", str(top))

    for options in (["test=True"], []):
        results = minion.apply(sls, *options)
        failures = {name: state["comment"] for name, state in results.items() if state["result"] is False}
        assert set(failures) == set(REFUSED), options
        assert all("policy protects" in comment for comment in failures.values()), failures
        assert f"{top}/mixed/second" in results["part"]["changes"]
    assert (top / "safe/file").read_text() == "old"
