contents:
  pillar: |
    motd: {text: "from pillar", lines: [one, 2], second: "more\n"}
    blob: !!binary /w8A/g==
  config: {grains: {role: web}}
  files:
    same: "same\n"
    changed: {text: "a\nb\nc\n", mode: "0640", owner: "daemon:daemon"}
    hidden: "secret\n"
    kept: {text: "mine\n", mode: "0600"}
    kept-same: "mine\n"
    only-owner: "x\n"
    latin: {bytes: "caf\xe9 au lait, s'il vous plait\n"}
    binary: {bytes: "\0\x01\x02"}
    real: "old\n"
    link: {link: real}
    moved: "a\nb  # why\n"
    no-end: "a\nb"
    shared: {dir: true, mode: "2775", owner: "root:daemon"}
  sls: |
    {% macro managed(name) %}
    {{ name }}:
      file.managed:
        - name: /scratch/{{ name }}
        {%- for key, value in kwargs.items() %}
        - {{ key }}: {{ value | json }}
        {%- endfor %}
    {% endmacro %}
    {{ managed('new', contents='hello') }}
    {{ managed('switched-off', contents='{{ a }}', template=False, user=False, encoding=False, source_hash=False) }}
    {{ managed('new-owned', contents='hello', user='daemon', group='bin', mode=640) }}
    {{ managed('new-private', contents='hello', user='root', group='root', mode='0600') }}
    {{ managed('new-by-number', contents='hello', user=1, group=2, mode='4755') }}
    {{ managed('new-diff', contents='a\nb', new_file_diff=True) }}
    {{ managed('empty') }}
    {{ managed('empty-mode', mode='0o444') }}
    {{ managed('empty-text', contents='') }}
    {{ managed('not-made', contents='x', create=False) }}
    {{ managed('a/b/deep', contents='x', makedirs=True, mode='0640', user='daemon') }}
    {{ managed('c/d/deep', contents='x', makedirs=True, dir_mode=700) }}
    {{ managed('shared/inherits', contents='x', group='daemon') }}
    {{ managed('same', contents='same') }}
    {{ managed('changed', contents=['a', 'B', '', 3, 'c\r\nd\n']) }}
    {{ managed('hidden', contents='other', show_changes=False, mode=600) }}
    {{ managed('kept', contents='theirs', replace=False, mode=644) }}
    {{ managed('kept-same', contents='theirs', replace=False) }}
    {{ managed('only-owner', owner='daemon') }}
    {{ managed('latin', contents='café') }}
    {{ managed('binary', contents='text') }}
    {{ managed('link', contents='new', mode=600) }}
    {{ managed('no-end', contents='a\nc\n\n', contents_newline=False) }}
    {{ managed('number', contents=0) }}
    {{ managed('pillar', contents_pillar='motd:text') }}
    {{ managed('pillar-list', contents_pillar='motd|lines', contents_delimiter='|') }}
    {{ managed('pillar-keys', contents_pillar=['motd:text', 'motd:second']) }}
    {{ managed('pillar-bytes', contents_pillar='blob') }}
    {{ managed('grain', contents_grains='role') }}
    {{ managed('rendered', contents='{{ a }}-{{ b }}', template='jinja', defaults={'a': 1, 'b': 2}, context={'b': 3}) }}
    {{ managed('checked', contents='fine', check_cmd='grep -q fine', tmp_ext='.conf') }}
    {{ managed('moved', contents='b\na', ignore_comment_characters='#', ignore_whitespace=True) }}
    after-moved:
      test.succeed_with_changes:
        - onchanges: [file: moved]

refusals:
  runs: [real]
  files:
    folder: {dir: true}
    guarded: "old\n"
  sls: |
    {% macro managed(id, name='x') %}
    {{ id }}:
      file.managed:
        - name: {{ name if name == 'relative' else '/scratch/' ~ name }}
        {%- for key, value in kwargs.items() %}
        - {{ key }}: {{ value | json }}
        {%- endfor %}
    {% endmacro %}
    {{ managed('relative', 'relative', contents='x') }}
    {{ managed('folder', 'folder', contents='x') }}
    {{ managed('no-parent', 'no/parent', contents='x') }}
    {{ managed('no-user', contents='x', user='nosuch') }}
    {{ managed('no-owner', contents='x', user='nosuch', group='neither') }}
    {{ managed('both', contents='x', source='salt://x') }}
    {{ managed('two', contents='x', contents_grains='os') }}
    {{ managed('keep', contents='x', mode='keep') }}
    {{ managed('no-pillar', contents_pillar='nosuch') }}
    {{ managed('no-grain', contents_grains='nosuch') }}
    {{ managed('not-empty', contents='', allow_empty=False) }}
    {{ managed('no-lines', contents=[]) }}
    {{ managed('no-engine', contents='x', template='nosuch') }}
    {{ managed('no-source', source='salt://nosuch') }}
    {{ managed('no-local', source='/nosuch') }}
    {{ managed('none-of', source=['salt://nosuch', '/nosuch']) }}
    {{ managed('no-hash', source='http://127.0.0.1:9/x') }}
    {{ managed('check', 'guarded', contents='bad', check_cmd='sh -c "echo out; echo err >&2; exit 1"') }}

encodings:
  runs: [real, second]
  sls: |
    {% for encoding, errors in [('latin-1', 'replace'), ('utf-16', 'strict'), ('ascii', 'xmlcharrefreplace'),
                                ('ascii', 'backslashreplace'), ('cp1252', 'ignore')] %}
    /scratch/{{ encoding }}-{{ errors }}:
      file.managed:
        - contents: "caf\u00e9 \u20ac \u4e16"
        - encoding: {{ encoding }}
        - encoding_errors: {{ errors }}
    {% endfor %}

sources:
  config: {file_roots: {base: [/srv/salt], other: [/srv/other]}}
  states:
    plain: "plain\n"
    script: {text: "#!/bin/sh\n", mode: "0750"}
    image: {bytes: "\x89PNG\0\xff{{"}
    web/site.conf: |
      {% from "web/map.jinja" import port -%}
      {{ name }} {{ source }} {{ user }} {{ group }} {{ mode }} {{ port }} {{ extra }} {{ level }} {{ saltenv }}
    web/map.jinja: "{% set port = 80 %}"
  files:
    /srv/other/plain: "other\n"
    local: {text: "local\n", mode: "0604"}
    stale: "stale\n"
    becomes-binary: "text\n"
    target: {text: "target\n", mode: "0600"}
    link: {link: target}
    backed-up: {text: "before\n", mode: "0640"}
  inspect: find /var/cache/salt/minion/file_backup -type f -printf '%h %m\n' -exec cat {} + 2>/dev/null || true
  sls: |
    {% macro managed(name) %}
    {{ name }}:
      file.managed:
        - name: /scratch/{{ name }}
        {%- for key, value in kwargs.items() %}
        - {{ key }}: {{ value | json }}
        {%- endfor %}
    {% endmacro %}
    {{ managed('new', source='salt://plain') }}
    {{ managed('private', source='salt://plain', mode=600) }}
    {{ managed('stale', source='salt://plain') }}
    {{ managed('kept-mode', source='salt://script', mode='keep') }}
    {{ managed('kept-local-mode', source='/scratch/local', mode='keep') }}
    {{ managed('by-query', source='salt://plain?saltenv=other') }}
    {{ managed('by-argument', source='salt://plain', saltenv='other') }}
    {{ managed('by-url', source='file:///scratch/local') }}
    {{ managed('hashed', source='/scratch/local', source_hash='md5=' ~ ('local\n' | md5)) }}
    {{ managed('fallback', source=['salt://nosuch', '/nosuch', 'salt://plain', '/scratch/local']) }}
    {{ managed('becomes-binary', source='salt://image', template='jinja') }}
    {{ managed('site', source='salt://web/site.conf', template='jinja', user='daemon', mode=640, extra='more',
               defaults={'level': 1}, context={'level': 2}) }}
    {{ managed('link', source='salt://plain', follow_symlinks=False) }}
    {{ managed('backed-up', source='salt://plain', backup='minion') }}

downloads:
  files:
    /srv/www/one.txt: "one\n"
    /srv/www/two.txt: "two\n"
    /srv/www/page.j2: "{{ 1 + 1 }}\n"
    current: "one\n"
    stale: "stale\n"
  setup: |
    cd /srv/www
    sha256sum *.txt >SUMS
    cp SUMS /srv/salt
    python3 -m http.server -b 127.0.0.1 8000 >/dev/null 2>&1 &
    until python3 -c "import socket; socket.create_connection(('127.0.0.1', 8000))" 2>/dev/null; do sleep 0.1; done
  sls: |
    {% set www = 'http://127.0.0.1:8000/' %}
    {% macro managed(name) %}
    {{ name }}:
      file.managed:
        - name: /scratch/{{ name }}
        {%- for key, value in kwargs.items() %}
        - {{ key }}: {{ value | json }}
        {%- endfor %}
    {% endmacro %}
    {{ managed('digest', source=www ~ 'one.txt', source_hash='one\n' | sha256 | upper) }}
    {{ managed('typed', source=www ~ 'one.txt', source_hash='sha512=' ~ ('one\n' | sha512)) }}
    {{ managed('current', source=www ~ 'one.txt', source_hash='one\n' | md5, mode=600) }}
    {{ managed('stale', source=www ~ 'two.txt', source_hash=www ~ 'SUMS') }}
    {{ managed('list-in-tree', source=www ~ 'two.txt', source_hash='salt://SUMS') }}
    {{ managed('list-by-name', source=www ~ 'two.txt?v=1', source_hash='/srv/www/SUMS', source_hash_name='two.txt') }}
    {{ managed('unverified', source=www ~ 'page.j2', skip_verify=True, template='jinja') }}
    {{ managed('fallback', source=[www ~ 'nosuch', www ~ 'two.txt'], source_hash='two\n' | md5) }}
