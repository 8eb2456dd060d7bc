imports-and-variables:
  runs: [real]
  apply: state.apply web,web.deep.leaf,single
  pillar: |
    web: {port: 8080, z: 1, a: {y: 1, b: 2}}
  config: {grains: {role: db, nested: {z: 1, a: 2}}}
  states:
    single.sls: &where |
      /scratch/{{ sls }}.where:
        file.managed:
          - contents: {{ [sls, slspath, slsdotpath, slscolonpath, sls_path, tpldir, tpldot, tplfile, saltenv, pillar.added]|string|json }}
    web/deep/leaf.sls: *where
    web/defaults.yaml: |
      port: 80
      list: [{{ 1 + 1 }}]
      place: {{ tpldir }} {{ tplfile }}
    web/data.json: '{"n": {{ 3 }}}'
    web/map.jinja: |
      {% import_yaml tpldir ~ '/defaults.yaml' as defaults %}
      {% set web = salt['grains.filter_by']({'default': defaults}, merge=salt['pillar.get']('web')) %}
      {% set sees = outer is defined %}{% set _private = 1 %}
      {% macro late() %}{{ afterwards is defined }} {{ outer|default('none') }}{% endmacro %}
    lib/counter.jinja: "{% set calls = [] %}{% do calls.append(tpldir) %}{% from 'web/map.jinja' import web %}body"
    web/sibling.jinja: "{% set near = 'near' %}"
    web/part.sls: |
      /scratch/included-{{ item }}:
        file.managed:
          - contents: {{ outer }} {{ tpldir }}
      {% set outer = 'changed' %}
    web/init.sls: |
      {% set outer = 'set' %}
      {% from './sibling.jinja' import near %}
      {% from 'web/map.jinja' import web, sees, late, nope with context %}
      {% set afterwards = 1 %}{% set outer = 'again' %}
      {% import 'web/map.jinja' as plain %}
      {% import 'lib/counter.jinja' as first %}{% do first.calls.append('shared') %}
      {% import 'lib/counter.jinja' as second %}
      {% import_json 'web/data.json' as data %}{% import_text 'web/data.json' as text %}
      {% import_yaml 'web/defaults.yaml' as one %}{% do one.list.append(0) %}{% import_yaml 'web/defaults.yaml' as two %}
      {% do pillar.update({'added': {'by': tpldir}}) %}
      /scratch/imports:
        file.managed:
          - contents: |
              {{ near }} {{ web }} {{ sees }} {{ late() }} {{ nope is defined }}
              {{ plain.sees }} {{ plain._private is defined }} {{ plain.defaults.place }} {{ plain.late() }}
              {{ second.calls }} {{ second }} {{ second.web is defined }} {{ data }} {{ text }} {{ two.list }}
              {{ pillar.web|yaml }} {{ grains.nested|yaml }} {{ web|yaml }}
              {{ grains['role'] }} {{ grains.get('nope', 1) }} {{ 'role' in grains }} {{ grains.nope is defined }} {{ opts.id }}
              {{ salt.test.echo('a') }} {{ salt['test']['echo']('b') }} {{ 'test.ping' in salt }}
              {{ salt['grains.get']('role', nothing) }} {{ salt['test.arg']({'a': 1}.keys()|list, k=(1,)).args|list }}
      {% for item in ['a', 'b'] %}
      {% include ['web/no.sls', 'web/part.sls'] %}
      {% endfor %}
      {% include 'web/no.sls' ignore missing %}
      {% for name in ['page', 'crlf', 'bom', 'bare', 'empty', 'header', 'variables'] %}
      /scratch/{{ name }}:
        file.managed:
          - source: salt://web/files/{{ name }}
          - template: jinja
          - mode: 640
          - defaults: {given: 1, ordered: {z: 1, a: {y: 1, b: 2}}}
          - context: {given: 2}
      {% endfor %}
    web/files/base: "<{% block head %}head{% endblock %}|{% block body %}base {{ title }}{% block inner %}!{% endblock %}{% endblock %}>\n"
    web/files/middle: "{% extends 'web/files/base' %}{% block body %}middle {{ super() }}{% endblock %}"
    web/files/page: |
      before {% extends 'web/files/middle' %} dropped {{ nothing }}
      {% set title = 'T' %}
      {% block body %}page {{ super() }} {{ super.super() }} {{ self.head() }}{% endblock %}
      {% block inner %}?{% endblock %}
    web/files/crlf: "a\r\n{% if true %}\r\n{{ 'b\r\nc' }}\r{% endif %}\r\n"
    web/files/bom: "\uFEFF{{ 'é' }}\n\n"
    web/files/bare: "{{ 1 }}"
    web/files/empty: "{% if false %}x{% endif -%}\n"
    web/files/header: |
      #jinja2: {"variable_start_string": "<<", "variable_end_string": ">>", "trim_blocks": true}
      {% if true %}
      {{ left }} << given >>
      {% endif %}
    web/files/variables: |
      {{ name }} {{ source }} {{ mode }} {{ user }} {{ saltenv }} {{ given }} {{ ordered|yaml }} {{ sls is defined }}
      {{ tpldir is defined }} {% include 'lib/counter.jinja' without context %}

settings:
  runs: [real]
  config:
    allow_undefined: true
    jinja_env: {keep_trailing_newline: true, newline_sequence: "\r\n", lstrip_blocks: true, comment_start_string: "/*", comment_end_string: "*/"}
    jinja_sls_env: {trim_blocks: true, line_statement_prefix: "%", line_comment_prefix: "##"}
  sls: |
    % for name in ['a',
                   'b']:

    /scratch/{{ name }}:  ## {{ not rendered
      file.managed:
        % if name == 'a'
        - source: salt://text
        - template: jinja
        % else
        - contents: 5 % 3 {% if true %}
    joined [{{ nothing }}]{% endif +%}
        % endif
    % endfor
  states:
    text: |
        {% if true %}
        {%+ if true %}{# kept #} /* gone */{% endif %}
        {{ nothing }}|{{ nothing|length }}|{{ nothing|list }}|{{ not nothing }}|{{ nothing == other }}|{{ 1 in nothing }}
        {% endif %}

renderer-lines:
  runs: [real]
  apply: state.apply plain,json,spaced,old,crlf,empty,comments
  states:
    plain.sls: |
      #!yaml
      plain: {test.nop: [name: "{{ left }}"]}
    json.sls: |
      #!jinja|json
      {"json": {"test.nop": [{"name": {{ (1, 2)|join|json }}}]}}
    spaced.sls: "#! jinja | jinja | yaml\nspaced: {test.nop: [name: \"{{ '{{ 1 + 1 }}' }}x\"]}"
    old.sls: "#!yaml_jinja\nold: {test.nop: [name: x{{ 3 }}]}"
    crlf.sls: "#!jinja|yaml\r\n/scratch/crlf:\r\n  file.managed:\r\n    - contents: |\r\n        {{ 'é' }}\r\n        two"
    empty.sls: "{% if false %}a: b{% endif %}\n"
    comments.sls: "# nothing\n"

yaml-as-salt-reads-it:
  calls:
    - slsutil.renderer salt://scalars.yaml
    - slsutil.renderer salt://structure.yaml
  states:
    scalars.yaml: |
      modes: [0644, 0755, 00, 0, -0644, +0644, 089, 0o17, 0x1F, 0b11, 1_000, 0_7, '0644', 4755]
      truth: [yes, No, ON, off, True, FALSE, y, n, yEs, 'yes']
      nothing: [~, null, Null, NULL, nULL, '', None]
      floats: [1.0, 1., .5, -.5, 1e3, 1.0e3, 1.0e+3, 1_0.5, 1:30.5, 1.10, 1.2.3]
      sixties: [1:30, 22:22, 80:80, 8080:80, 0:30, 12:34:56, -1:30, '1:30']
      dates: [2020-01-02, 2020-01-02 03:04:05, 2020-01-02T03:04:05Z, 2020-1-2]
      tagged: [!!str 1, !!int '2', !!float 3, ! 4, !!python/unicode é]
      text: [a#b, 'a''b', "\e\x41\u00e9\N", a:b, -a, ?a, "a
        b"]
      1: a key that is a number
    structure.yaml: |
      ---
      base: &base {a: 1, b: [1]}
      other: &other {c: 3}
      merged:
        z: 0
        <<: *base
        a: own
      several: {<<: [*base, *other]}
      literal: |+
        kept

      folded: >-
        a
        b

          c
      ? explicit
      : - - nested
        - {k, l: }
      ...
