"""ini.sections_present, which in Salt 3008 raises an exception."""

from support.converge import converge
from support.minion import write


def test_a_missing_section_is_added(minion):
    file = write(minion.work / "settings.ini", "[kept]\na = 1\n")
    results = converge(minion, f"{file}: {{ini.sections_present: [sections: [kept, added]]}}")
    assert results[str(file)]["changes"] == {"added": {"before": None, "after": {}}}
    assert file.read_text() == "[kept]\na = 1\n\n[added]\n"
