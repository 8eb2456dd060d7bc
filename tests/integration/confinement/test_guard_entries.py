"""An entry of the policy or of Salt's lists that cannot be what was meant stops the start."""

import pytest

from support.minion import write

POLICY = {
    "deny_functions:\n- cmd.*\u00a0": "a no-break space (U+00A0)",
    "deny_functions: [cmd\u200b.run]": "an invisible character (U+200B)",
    "deny_functions: [\u201ccmd.*\u201d]": "a typographic quote",
    "deny_functions:\n\u2013 cmd.*": "line 2 holds a typographic dash",
    "deny_functions:\u00a0[cmd.*]": "line 1 holds a no-break space",
    "deny_functions\u00a0: [cmd.*]": "a no-break space",
    "deny_functions: [cmd.\uff0a]": "a full-width character",
    "deny_functions: [\u0441md.*]": "a character that is in no name",
    "deny_functions: [Cmd.*]": "did you mean 'cmd.*'",
    "deny_functions: [cmd.Run]": "did you mean 'cmd.run'",
    "allow_functions: [Mysql.*]": "did you mean 'mysql.*'",
    "deny_functions: [cdm.*]": "did you mean 'cmd.*'",
    "deny_functions: [cmd.rnu]": "did you mean 'cmd.run'",
    "deny_functions: [cmdmod.*]": "did you mean 'cmd.*'",
    "deny_functions:\n- cmd.*,file.*": "several entries",
    "deny_functions:\n- cmd.*;": "stray separator",
    "deny_functions:\n- cmd.*\n  - file.*": "indented too far",
    "deny_functions: [-cmd.*]": "needs a space",
    "deny_functions: [cmd.run.*]": "write each as in",
    "deny_functions: [.*]": "write each as in",
    "deny_functions: [cmd.]": "write each as in",
    "deny_functions: ['cmd.{run}']": "the only wildcards",
    "deny_functions: ['^cmd\\..*']": "the only wildcards",
    "deny_functions: [cmd.run-all]": "the only wildcards",
    "deny_functions: ['']": "empty",
    "deny_functions: [cmd.*]\ndeny_functions: [file.*]": "conflicting",
    "deny_functions: [cmd.*]\n---\ndeny_functions: [file.*]": "document",
    "protect_paths: [~/.ssh]": "not an absolute path",
    "protect_paths: [/etc/ssh\u00a0]": "a no-break space",
    "protect_paths: [/etc/apt/sources\u2011list]": "a typographic dash",
    "protect_paths: ['/etc ']": "ends with a space",
    "protect_paths:\n- /etc\n  - /root": "indented too far",
    "protect_paths:\n- /etc, /root": "several paths",
    "protect_paths:\n- /etc /root": "several paths",
    "protect_paths:\n- /etc,": "stray punctuation",
    "protect_paths: ['/etc/{passwd,shadow}']": "nothing expands",
    "protect_paths: [/home/$USER]": "nothing expands",
    "protect_paths: [/etc/Passwd]": "there is only /etc/passwd",
}
SETTINGS = {
    "disable_modules:\n\u00a0\u00a0- cmd": "line 2 holds a no-break space",
    "disable_modules: [Cmd]": "did you mean 'cmd'",
    "disable_modules: [cmdmdo]": "did you mean 'cmdmod'",
    "disable_modules: cmd, file": "several entries",
    "disable_modules: [cmd.run]": "the bare name of a module",
    "disable_modules: {cmd: true}": "is not text",
    "disable_states:\n- cmd\n  - file": "indented too far",
    "disable_renders: [py\u200b]": "an invisible character",
    "renderer_blacklist: [Py]": "did you mean 'py'",
    "cmd_blacklist_glob: [\u2018rm *\u2019]": "a typographic quote",
    "cmd_blacklist_glob: [rm\u00a0*]": "a no-break space",
    "cmd_blacklist_glob: [RM *]": "the program is rm",
    "cmd_blacklist_glob: rm *, halt": "several patterns",
    "cmd_blacklist_glob:\n- rm *\n  - halt": "indented too far",
    "file_ignore_glob: '*.key,*.pem'": "several patterns",
    "file_ignore_regex: ['*.key']": "file_ignore_regex",
    "disabled_modules: [cmd]": "did you mean 'disable_modules'",
    "Cmd-Blacklist-Glob: [halt]": "did you mean 'cmd_blacklist_glob'",
    "disable_modules\u00a0: [cmd]": "did you mean 'disable_modules'",
    "disable_renderers: [py]": "write disable_renders",
    "deny_functions: [cmd.*]": "belongs in pinch-policy.yaml",
}


def assert_refused(minion, path, cause):
    result = minion.run("test.ping")
    assert result.code != 0 and str(path) in result.err and cause in result.err
    doctor = minion.pinch("doctor", "--local", "-c", minion.config_dir)
    assert doctor.code == 1 and cause in doctor.out


@pytest.mark.parametrize("text", POLICY)
def test_in_the_policy(minion, text):
    assert_refused(minion, write(minion.config_dir / "pinch-policy.yaml", text), POLICY[text])


@pytest.mark.parametrize("text", SETTINGS)
def test_in_salts_lists(minion, text):
    assert_refused(minion, write(minion.config_dir / "minion.d/guards.conf", text), SETTINGS[text])


@pytest.mark.parametrize(
    "name",
    ["pinch-policy.yml", "pinch_policy.yaml", "Pinch-Policy.yaml.txt", "pinch-policy", "minion.d/pinch-policy.yaml"],
)
def test_a_policy_under_another_name(minion, name):
    assert_refused(minion, write(minion.config_dir / name, "deny_functions: [cmd.*]"), "is never read")


def test_odd_entries_that_can_be_meant(minion):
    odd = minion.work / "Anna\u2019s - files, old"
    odd.mkdir()
    minion.state("_modules/users.py", "")
    minion.call("saltutil.sync_modules")
    write(minion.config_dir / "pinch-policy.yaml.bak", "")
    functions = "[users.*, '[f]iles.*', MyOwn.thing, my-own.*, '*.remove', 'cmd*', mysql.*, 'pkg.[a-i]*']"
    paths = f"['{odd}', /srv/K\u00f6ln, /srv/My Files, '/home/*/.ssh']"
    write(minion.config_dir / "pinch-policy.yaml", f"deny_functions: {functions}\nprotect_paths: {paths}")
    minion.configure(cmd_blacklist_glob=["su - *", "LANG=C *"], disable_modules=["solr", "aptpkg"], disable_stats=True)
    assert minion.call("test.ping") is True


def test_the_doctor_warns_of_a_policy_without_rules(minion):
    write(minion.config_dir / "pinch-policy.yaml", "# deny_functions: [cmd.*]")
    assert "holds no rule" in minion.pinch("doctor", "--local", "-c", minion.config_dir).out
