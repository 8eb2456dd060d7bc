"""pip.installed judges versions as pip does."""

import json
import zipfile

import pytest
from packaging.specifiers import SpecifierSet

from support import process


@pytest.mark.parametrize("installed", ["1.0", "1.4.2", "2.0rc1", "2.0.post1", "2.0.dev3", "1!0.1", "2.0+cpu"])
def test_requirements_are_judged_as_pip_does(minion, installed):
    pip = minion.work / "pip"
    pip.write_text(f"""#!/bin/sh\necho '[{{"name": "My_Package", "version": "{installed}"}}]'\n""")
    pip.chmod(0o755)
    conditions = [
        "==1",
        "== 1.0.0",
        "==1.4.*",
        "!=1.*",
        "~=1.4",
        "~=1.0.0",
        ">=2.0a1,<=2.0",
        ">=2",
        "<=2.0b2",
        ">1.4.1",
        "<2.0",
        ">2.0",
        "==2.0+cpu",
        "==2.0+gpu",
        "===1.0",
        "==2.0-1",
        "==01.04.*",
        "~=2.0.post0",
    ]
    sls = {each: {"pip.installed": [{"name": f"my.package{each}"}, {"bin_env": str(pip)}]} for each in conditions}
    results = minion.apply(json.dumps(sls), "test=True")
    expected = {each: SpecifierSet(each).contains(installed, prereleases=True) for each in conditions}
    assert {each: results[each]["result"] is True for each in conditions} == expected


def wheel(folder, name, version, metadata=""):
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        info = f"{name}-{version}.dist-info"
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")


@pytest.mark.release_only
def test_pip_judges_extras_markers_and_requirements_files(minion):
    work = minion.work
    wheel(work, "base", "1", "Provides-Extra: more\nRequires-Dist: addon; extra == 'more'\n")
    wheel(work, "addon", "1")
    process.run(["python3", "-m", "venv", work / "env"]).ok()
    process.run([work / "env/bin/pip", "install", "--no-index", "--find-links", work, "base"]).ok()
    (work / "met.txt").write_bytes(b"# pins\r\nBase == 1  # why\r\n")
    (work / "unmet.txt").write_text("-r met.txt\naddon")
    sls = f"""
        met: {{pip.installed: [bin_env: {work}/env, requirements: {work}/met.txt]}}
        unmet: {{pip.installed: [bin_env: {work}/env, requirements: {work}/unmet.txt]}}
        extra: {{pip.installed: [bin_env: {work}/env, name: "base[more]"]}}
        marker: {{pip.installed: [bin_env: {work}/env, name: "addon; sys_platform == 'win32'"]}}
        file: {{pip.installed: [bin_env: {work}/env, name: {work}/base-1-py3-none-any.whl]}}
        newer: {{pip.installed: [bin_env: {work}/env, name: {work}/base-2-py3-none-any.whl]}}
    """
    results = {name: state["result"] for name, state in minion.apply(sls, "test=True").items()}
    assert results == {"met": True, "unmet": None, "extra": None, "marker": True, "file": True, "newer": None}
