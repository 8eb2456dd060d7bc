"""Each sample must give the bytes that Salt gives, and each line of failing.txt must fail as it does there."""

import json
from pathlib import Path

from conformance.case import Case
from conformance.compare import check

SAMPLES = Path(__file__).with_name("samples")


def managed(templates):
    states = {
        f"/scratch/{name}": {"file.managed": [{"source": f"salt://{name}"}, {"template": "jinja"}]}
        for name in templates
    }
    return {"sls": "#!json\n" + json.dumps(states), "states": templates, "runs": ["real"]}


def test_samples_render_as_in_salt():
    templates = {
        f"{path.stem}-{number}": line
        for path in sorted(SAMPLES.glob("*.jinja"))
        for number, line in enumerate(path.read_text().splitlines(keepends=True), 1)
    }
    # Were a sample to fail in both, the comments would differ.
    check(Case(**managed(templates)))


def test_faulty_templates_fail_as_in_salt():
    lines = (SAMPLES / "failing.txt").read_text().splitlines()
    templates = {f"line-{number}": line for number, line in enumerate(lines, 1)}
    check(Case(**managed(templates), ignore=["real > * > comment"]))
