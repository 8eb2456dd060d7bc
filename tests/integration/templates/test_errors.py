"""What a failed render tells, and what it keeps to itself."""

import pytest

SECRET = "hunter2-Sesame"


def failure(minion, sls):
    minion.state("main.sls", sls)
    result = minion.run("--out", "json", "-l", "debug", "state.apply", "main")
    (message,) = result.json()["local"]
    assert SECRET.lower() not in (result.out + result.err).lower()
    return message.removeprefix("Rendering SLS 'base:main' failed: ").splitlines()


def test_names_the_line_and_the_way_there(minion):
    minion.state("lib.jinja", "{% macro port(web) %}\r\n{{ web.name }}:{{ web.port }}\r\n{% endmacro %}")
    minion.state("map.jinja", "{% from 'lib.jinja' import port %}\n\n{% set p = port({'name': 1}) %}")
    assert failure(minion, "# one\n{% from 'map.jinja' import p %}") == [
        "Jinja variable 'dict object' has no attribute 'port'; line 2 of lib.jinja",
        "    2 | {{ web.name }}:{{ web.port }}",
        "called from line 3 of map.jinja",
        "imported from line 2 of main.sls",
    ]


def test_syntax_error_in_an_import_points_at_the_open_tag(minion):
    minion.state("map.jinja", '#jinja2: {"trim_blocks": true}\n{% for a in b %}\n{% if a %}{% endif %}\n')
    assert failure(minion, '#jinja2: {"trim_blocks": true}\n{% import "map.jinja" as m %}') == [
        "Jinja syntax error: Unexpected end of template: this 'for' has no 'endfor'; line 2 of map.jinja",
        "    2 | {% for a in b %}",
        "imported from line 2 of main.sls",
    ]


@pytest.mark.parametrize(
    "sls, message",
    [
        ("{% set a = {{ b }}\nc: d && e", "expected token ':', got '}'; line 1"),
        ("{% if a %}\n{{ b && c }}{% endif %}", "unexpected char '&'; line 2"),
    ],
)
def test_the_first_syntax_error_counts(minion, sls, message):
    assert message in failure(minion, sls)[0]


def test_yaml_error_points_at_the_template(minion):
    minion.pillar(f"password: {SECRET}")
    sls = "{% for n in range(9) %}\ns{{ n }}: test.nop\n{% endfor -%}\n\nlast:\n  a: {{ pillar.password }}: b\n"
    assert failure(minion, sls) == [
        "mapping values are not allowed in this context; line 6 of main.sls",
        "    6 |   a: {{ pillar.password }}: b",
        "If a substituted value broke the YAML, quote it with a filter: {{ value | tojson }}",
    ]


def test_yaml_error_in_an_included_file(minion):
    minion.state("part.sls", "{# note #}\nsame: test.nop\n")
    assert failure(minion, "{% for n in 'ab' %}\n{% include 'part.sls' %}\n{% endfor %}") == [
        "found conflicting ID 'same'; line 2 of part.sls",
        "    2 | same: test.nop",
        "included from line 2 of main.sls",
    ]


def test_yaml_error_in_imported_data(minion):
    minion.state("defaults.yaml", "a: 1\n\tb: 2\n")
    assert failure(minion, "{% import_yaml 'defaults.yaml' as d %}") == [
        "Jinja syntax error: Encountered error loading yaml: Illegal tab character: indent with spaces; "
        "line 2 of defaults.yaml",
        "    2 | \tb: 2",
        "imported from line 1 of main.sls",
    ]


@pytest.mark.parametrize(
    "sls",
    [
        "{{ {}[pillar.password] }}",
        "{{ {}[pillar.password|upper] }}",
        "{{ {}.pop('x' ~ pillar.password) }}",
        "{% include pillar.password %}",
        "{{ raise('bad: ' ~ pillar.password) }}",
        "{{ 'a'|regex_search('(' ~ pillar.password) }}",
        "{{ salt['test.exception'](pillar.password) }}",
        "{{ salt[pillar.password ~ '.x']() }}",
        "{{ pillar.password }}: test.nop\n{{ pillar.password }}: test.nop",
        "a: !{{ pillar.password }} b",
        "{{ ((pillar.password ~ ': 1\n') * 2)|load_yaml }}",
    ],
)
def test_masks_pillar_values(minion, sls):
    minion.pillar(f"password: {SECRET}")
    assert "**********" in failure(minion, sls)[0]


def test_never_quotes_a_pillar_file(minion):
    minion.pillar(f"fine: 1\npassword: {SECRET}: oops\n")
    result = minion.run("-l", "debug", "pillar.items")
    assert "line 2 of main.sls" in result.out + result.err
    assert SECRET not in result.out + result.err


def test_never_quotes_a_template_from_pillar(minion):
    minion.pillar(f"text: '{SECRET} {{% raw %}}{{{{ nothing }}}}{{% endraw %}}'")
    (result,) = minion.apply(f"{minion.work}/f: {{file.managed: [contents_pillar: text, template: jinja]}}").values()
    assert "'nothing' is undefined; line 1" in result["comment"]
    assert SECRET not in result["comment"]


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        ("a: 1\nb: 2\na: 3", "found conflicting ID 'a'; line 3"),
        ("a: {{ '{{ b }}' }}", "possible double curly-brace; line 1"),
        ("a:\u00a0b\nc: d", "has a no-break space); line 2"),
        ("a: *b", "found undefined alias; line 1"),
        ("a: &a [*a]", "found an alias inside its own anchor; line 1"),
        ("a: 1\n---\nb: 2", "expected a single document"),
        ("a: !!python/object/apply:os.system [true]", "could not determine a constructor"),
        (b"a: 1\nb: caf\xe9\n", "UTF-8 octet sequence; line 2"),
        ("a: " + "[" * 300 + "]" * 300, "nested more than 200 deep"),
        (
            "a0: &a0 [x]\n{% for n in range(40) %}a{{ n + 1 }}: &a{{ n + 1 }} [*a{{ n }}, *a{{ n }}]\n{% endfor %}",
            "the aliases stand for more than 64 MiB",
        ),
    ],
)
def test_refuses_yaml(minion, yaml, message):
    assert message in failure(minion, yaml)[0]


@pytest.mark.parametrize("value", ["@plum", "'plum"])
def test_suggests_a_filter_where_a_value_broke_the_yaml(minion, value):
    minion.state(
        "main.sls", f'{{% set fruit = "{value}" %}}\na:\n  test.nop:\n    - name: {{{{ fruit }}}}\nb: test.nop\n'
    )
    assert "{{ value | tojson }}" in minion.run("state.apply", "main").out
    minion.state("main.sls", f"a:\n  test.nop:\n    - name: {value}\n")
    assert "tojson" not in minion.run("state.apply", "main").out


def test_imports_by_absolute_path_only_inside_the_roots(minion):
    (root,) = minion.call("config.get", "file_roots")["base"]
    minion.state("map.jinja", "{% set fruit = 'plum' %}")
    (minion.work / "map.jinja").write_text("{% set fruit = 'pear' %}")
    sls = "{{% from '{}/map.jinja' import fruit %}}{{{{ fruit }}}}: test.nop"
    assert list(minion.apply(sls.format(root))) == ["plum"]
    for folder in (minion.work, f"{root}/../../../../../../../..{minion.work}"):
        minion.state("main.sls", sls.format(folder))
        assert "TemplateNotFound" in minion.run("state.apply", "main").out
