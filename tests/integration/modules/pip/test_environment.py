"""Every pip and virtualenv name on one real environment. The comparison with Salt is long, and left to the soak run."""

import json
import zipfile

PACKAGES = [("plain", "1.0"), ("plain", "2.0"), ("gone", "1.0")]


def write_wheel(folder, name, version):
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


def test_the_life_of_an_environment(minion):
    for package in PACKAGES:
        write_wheel(minion.work, *package)
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(minion.work), "PIP_CONFIG_FILE": "/dev/null"}
    folder = minion.work / "env"

    def pip(function, *words):
        return minion.call(f"pip.{function}", *words, f"bin_env={folder}", env=offline)

    def apply(function, name, **more):
        arguments = [{"name": str(name)}, *({key: str(more[key])} for key in more)]
        state = minion.apply(json.dumps({"it": {function: arguments}}), env=offline)["it"]
        assert state["result"] is True, state["comment"]
        return state["changes"]

    def installed():
        found = {path.stem for path in folder.glob("lib/*/site-packages/*.dist-info")}
        return {name for name in found if not name.startswith(("pip-", "setuptools-"))}

    minion.call("virtualenv.create", folder, "venv_bin=/usr/bin/python3", env=offline)
    assert (folder / "pyvenv.cfg").exists()
    for function in ("virtualenv.managed", "virtualenv.manage"):
        assert apply(function, folder, venv_bin="/usr/bin/python3") == {}

    assert pip("install", "plain==1.0,gone")["retcode"] == 0
    assert installed() == {"plain-1.0", "gone-1.0"}
    assert {"plain==1.0", "gone==1.0"} <= set(pip("freeze"))
    assert pip("list")["plain"] == "1.0"
    assert pip("is_installed", "Plain") is True
    assert list(pip("list_upgrades")) == ["plain"]
    assert apply("pip.installed", "plain==1.0", bin_env=folder) == {}
    apply("pip.uptodate", "all", bin_env=folder)
    assert installed() == {"plain-2.0", "gone-1.0"}
    assert apply("pip.removed", "gone", bin_env=folder) == {"gone": "Removed"}
    assert installed() == {"plain-2.0"}
    assert pip("uninstall", "plain")["retcode"] == 0
    assert installed() == set()
