"""Each sample must give the bytes that Salt gives, and each line of failing.txt must fail as it does there."""

import json
from pathlib import Path

from conformance.case import Case
from conformance.compare import check
from support import process
from support.paths import SOURCE, salt_bin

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


def test_every_filter_and_test_of_salt_exists_and_each_filter_is_documented(render_all):
    script = """
import json, jinja2, salt.minion, salt.utils.jinja, salt.utils.dateutils, salt.utils.http, salt.utils.yamlencoding
from salt.utils.decorators.jinja import JinjaFilter, JinjaTest
stock = jinja2.Environment(extensions=[salt.utils.jinja.SerializerExtension])
print(json.dumps([[*stock.filters, *JinjaFilter.salt_jinja_filters], [*stock.tests, *JinjaTest.salt_jinja_tests]]))
"""
    filters, tests = process.run([salt_bin() / "python3", "-c", script]).ok().json()
    assert len(filters) > 140
    missing = "{{ filters|reject('filter')|list }}{{ tests|reject('test')|list }}"
    assert render_all([missing], filters=filters, tests=tests) == ["[][]"]
    manual = (SOURCE / "docs/templates.md").read_text()
    assert [name for name in filters if f"`{name}`" not in manual] == []
