"""What a comparison with Salt cannot show."""


def test_an_import_that_a_state_changes_is_read_again(minion):
    minion.state("value.jinja", "{% set v = 'old' %}")
    minion.state("text", "{% from 'value.jinja' import v %}{{ v }}")
    managed = "{{file.managed: [source: salt://text, template: jinja]}}"
    minion.apply(
        f"#!yaml\n{minion.work}/first: {managed.format()}\n"
        f"{minion.file_root}/value.jinja: {{file.managed: [contents: \"{{% set v = 'new' %}}\"]}}\n"
        f"{minion.work}/second: {managed.format()}\n"
    )
    assert [(minion.work / name).read_text() for name in ("first", "second")] == ["old", "new"]


def test_a_relative_import_falls_back_on_its_own_folder(minion):
    minion.state("other/map.jinja", "")
    minion.state("web/near.jinja", "{% set near = 'found' %}")
    minion.state(
        "web/init.sls", "{% import 'other/map.jinja' as m %}{% from './near.jinja' import near %}{{ near }}: test.nop"
    )
    assert list(minion.call("state.show_sls", "web")) == ["found"]


def test_ifelse_matches_targets(minion, render_all):
    minion.configure(grains={"role": "db"})
    assert render_all(["{{ ifelse('G@role:web', 1, false, 2, 'G@role:db', 3, 4) }}{{ ifelse('x*', 1, 0) }}"]) == ["30"]


def test_a_template_that_is_not_utf8_keeps_its_bytes(minion):
    minion.state("text", b"# caf\xe9\n{{ 'na\xefve'|upper }}\n")
    minion.apply(f"{minion.work}/f: {{file.managed: [source: salt://text, template: jinja]}}")
    assert (minion.work / "f").read_bytes() == b"# caf\xe9\nNA\xefVE\n"


def test_a_byte_order_mark_stays_out_of_keys(minion):
    minion.state("part.sls", "\ufeffsecond: test.nop\n")
    minion.state("data.yaml", "\ufeffname: first\r\n")
    sls = "\ufeff#!jinja|yaml\n{% import_yaml 'data.yaml' as d %}{{ d.name }}: test.nop\n{% include 'part.sls' %}"
    assert list(minion.apply(sls)) == ["first", "second"]


def test_any_line_end_gives_the_same_data(render_all):
    text = "#!jinja|yaml\n{% set a = 1 %}\ntext: |\n  {{ a }}\n  two\n"
    assert render_all([text.replace("\n", end) for end in ("\n", "\r\n", "\r")]) == [{"text": "1\ntwo\n"}] * 3


def test_renders_where_salt_fails_or_loses_data(render_all):
    expected = {
        "{{ {2: 0, 'a': 0}|json }}": '{"2": 0, "a": 0}',
        "{{ ['x'|safe]|yaml }}": "[x]",
        "{{ [(1, 'a')]|groupby(0) }}": "[(1, [(1, 'a')])]",
        "{{ odict(a=1)|string }}": "{'a': 1}",
        "{{ [{'n': 2}, {'n': 1}]|min(attribute='n') }}": "{'n': 1}",
        "{{ 'n: 18446744073709551616'|load_yaml }}": "{'n': 18446744073709551616}",
    }
    assert render_all(expected) == list(expected.values())


def test_a_disallowed_renderer_is_skipped(minion):
    minion.configure(renderer_blacklist=["jinja"])
    assert list(minion.apply("'{{ 1 }}': test.nop")) == ["{{ 1 }}"]


def test_a_disallowed_decryption_passes_no_ciphertext_on(minion):
    minion.configure(renderer_blacklist=["gpg"])
    minion.pillar("#!yaml|gpg\npassword: '-----BEGIN PGP MESSAGE-----'")
    result = minion.run("pillar.get", "password")
    assert (result.code, result.out) == (1, "")
    assert "forbids the renderer 'gpg'" in result.err


def test_a_function_that_does_not_exist_is_undefined(render_all):
    asked, called = render_all(["{{ salt['no.pe'] is defined }} {{ 'no.pe' in salt }}", "{{ salt['test.nope']() }}"])
    assert asked == "False False"
    assert "'salt' has no attribute 'test.nope'" in str(called)
