"""pip.installed judges versions as pip does."""

import json

import pytest
from packaging.specifiers import SpecifierSet


@pytest.mark.parametrize("installed", ["1.0", "1.4.2", "2.0rc1", "2.0.post1", "2.0.dev3", "1!0.1"])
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
    ]
    sls = {each: {"pip.installed": [{"name": f"my.package[x]{each}"}, {"bin_env": str(pip)}]} for each in conditions}
    results = minion.apply(json.dumps(sls), "test=True")
    expected = {each: SpecifierSet(each).contains(installed, prereleases=True) for each in conditions}
    assert {each: results[each]["result"] is True for each in conditions} == expected
