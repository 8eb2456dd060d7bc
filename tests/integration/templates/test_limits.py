"""A runaway template fails with the limit's name, and a large one does not come near it."""

import pytest

DOUBLED = "{% set ns = namespace(v=[1]) %}{% for _ in range(60) %}{% set ns.v = [ns.v, ns.v] %}{% endfor %}"
RUNAWAYS = {
    "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}": "nested more than 256 deep",
    "{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}": "nested more than 256 deep",
    "{% include 'self.jinja' %}": "nested more than 256 deep",
    "{% extends 'layout.jinja' %}": "nested more than 256 deep",
    "{{ " + "(" * 200 + "1" + ")" * 200 + " }}": "nested more than 100 deep",
    "{% if 1 %}" * 200: "nested more than 100 deep",
    "{{ 1" + " + 1" * 5000 + " }}": "nested more than 3000 deep",
    "{{ 'a' * 10 ** 10 }}": "more than 64 MiB",
    "{{ [1] * 10 ** 10 }}": "more than 64 MiB",
    "{{ 'a'|center(10 ** 10) }}": "more than 64 MiB",
    "{{ '%9999999999d' % 1 }}": "more than 64 MiB",
    "{{ ('a' * 10000).replace('a', 'a' * 10000) }}": "more than 64 MiB",
    "{{ ('a' * 10000)|regex_replace('a', 'a' * 10000) }}": "more than 64 MiB",
    "{% set s = 'a' * 1000000 %}{% for _ in range(100) %}{{ s }}{% endfor %}": "output is longer than 64 MiB",
    "{{ '10.0.0.0/8'|network_hosts }}": "more than 64 MiB",
    DOUBLED + "{{ ns.v|json }}": "more than 64 MiB",
    "{% set l = [] %}{% do l.append(l) %}{{ l }}": "holds itself",
    "{% set l = [0] * 100000 %}{% for a in l %}{% for b in l %}{% break %}{% endfor %}{% endfor %}": "50000000 steps",
    "{{ 9223372036854775807 + 1 }}": "more than 64 bits",
    "{{ 3 ** 40 }}": "more than 64 bits",
    "{{ -(-9223372036854775807 - 1) }}": "more than 64 bits",
    "{{ (-9223372036854775807 - 1) // -1 }}": "more than 64 bits",
    "{{ 9223372036854775808 }}": "more than 64 bits",
    "{{ '9223372036854775808'|int }}": "more than 64 bits",
    "{{ 1e19|int }}": "more than 64 bits",
    "{{ '9Z'|human_to_bytes }}": "more than 64 bits",
}


def test_runaways_fail(minion, render_all):
    minion.state("self.jinja", "{% include 'self.jinja' %}")
    minion.state("layout.jinja", "{% extends 'layout.jinja' %}")
    for (template, message), result in zip(RUNAWAYS.items(), render_all(RUNAWAYS), strict=True):
        assert isinstance(result, Exception), template[:100]
        assert message in str(result), template[:100]
        assert len(str(result).splitlines()) < 15


# With a copy for each round, each of these would pass the limit on memory many times over.
@pytest.mark.parametrize(
    ("step", "length"),
    [
        ("{% set ns.v = ns.v ~ 'line ' ~ i % 10 ~ '\n' %}", 350000),
        ("{% set ns.v = ns.v + (',' if ns.v else '') + 'item' %}", 249999),
        ("{% if 'z' not in ns.l[-1:] %}{% endif %}{% set ns.l = ns.l + [i] %}", 50000),
        ("{% set garbage = 'x' * 30000 %}", 0),
    ],
)
def test_long_loops_stay_linear(render_all, step, length):
    loop = "{% set ns = namespace(v='', l=[]) %}{% for i in range(50000) %}" + step + "{% endfor %}"
    assert render_all([loop + "{{ ns.v|length + ns.l|length }}"]) == [str(length)]


def test_a_loop_frees_the_strings_that_it_replaces(render_all):
    template = """
        {%- set d = {'text': ''} %}{% set ns = namespace(text='', rounds=0) %}{% set numbers = [] %}
        {%- for i in range(50) %}{% for j in range(30) %}
          {%- do d.update({'text': d.text ~ 'x' * 500}) %}{% set ns.text = 'y' * 500 + ns.text %}
          {%- set ns.rounds = ns.rounds + 1 %}{% do numbers.append(j|string) %}
        {%- endfor %}{% endfor %}{{ d.text.count('x') }} {{ ns.text.count('y') }} {{ ns.rounds }} {{ numbers[-1] }}"""
    assert render_all([template]) == ["750000 750000 1500 29"]


def test_values_kept_from_a_long_loop_survive(render_all):
    template = """
        {%- set kept = {} %}{% set ns = namespace() %}
        {%- for i in range(400) %}{% set text = i|string * 3000 %}
          {%- macro late() %}{{ text[:3] }}{% endmacro %}
          {%- if i == 150 %}{% do kept.update({text[:3]: [text]|map('length')}) %}{% set ns.macro = late %}{% endif %}
          {%- set ns.text = text %}{% if i == 250 %}{% do kept.update(alias=[ns.text]) %}{% endif %}
        {%- endfor %}{{ kept['150']|list }} {{ ns.macro()|length }} {{ kept.alias[0][-3:] }} {{ ns.text[-3:] }}"""
    assert render_all([template]) == ["[9000] 3 250 399"]
