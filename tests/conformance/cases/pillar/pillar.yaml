.tree: &tree
  pillar:
    top.sls: |
      base:
        '*': [first, 'many.*', web]
        'test-*':
          - order: -1
          - early
        'os_family:Debian': [{match: grain}, debian]
        'G@kernel:Linux and not other': [{ignore_missing: true}, absent, last]
        'other': [never]
    early.sls: "who: early\nonly_early: true\nlist: [0]\n"
    first.sls: "who: first\nlist: [1, 2]\ndeep: {a: 1, l: [x], sub: {k: v}}\nzero: 0\nempty: ''\n80: port\n"
    many/a.sls: "many: {a: 1}\n"
    many/b/init.sls: "many: {b: {{ sls }}}\n"
    web/init.sls: |
      include:
        - .ports
        - web.user: {key: 'web:owner', defaults: {name: www}}
      web: {port: 8080}
    web/ports.sls: "include: [web]\nweb: {port: 80, tls: 443}\n"
    web/user.sls: "{% from 'web/map.jinja' import shell %}\nname: {{ name }}\nshell: {{ shell }}\n"
    web/map.jinja: "{% set shell = '/bin/sh' %}"
    debian.sls: "family: {{ grains.os_family }}\nseen: {{ salt['pillar.get']('who', 'nobody') }}\n"
    last.sls: "who: last\nlist: [2, 3]\ndeep: {b: 2, l: [y], sub: {j: w}}\n"
    never.sls: "never: 1\n"

merging-and-masking:
  <<: *tree
  calls:
    - pillar.raw
    - pillar.items
    - "pillar.items unmask=True pillar='{deep: {a: 9}, new: [1]}'"
    - {call: pillar.get deep, out: default}

merging-lists:
  <<: *tree
  config: {pillar_merge_lists: true, pillar_includes_override_sls: true}
  sls: "order: {test.nop: [keys: {{ pillar | list }}, deep: {{ pillar.deep | list }}, list: {{ pillar.list }}]}"
  calls:
    - pillar.raw
    - "state.show_sls main pillar='{new: 1, list: [9], deep: {z: 1}}'"

overwriting:
  <<: *tree
  config: {pillar_source_merging_strategy: overwrite}
  calls: [pillar.raw]

environments:
  config:
    pillar_roots: {base: [/srv/pillar/base], dev: [/srv/pillar/dev]}
  pillar:
    top.sls: ""
    base/top.sls: "base: {'*': [a]}\n"
    base/a.sls: "a: base\nb: base\n"
    dev/top.sls: "dev: {'*': [a]}\n"
    dev/a.sls: "a: dev\n"
  calls:
    - pillar.raw
    - pillar.items pillarenv=dev unmask=True
  differences:
    - at: call 2 > return > b
      reason: Without a master, Salt mixes every environment into the one that is asked for.
      absent: true

errors:
  pillar:
    top.sls: "base: {'*': [good, missing, broken, list, odd]}\n"
    good.sls: "a: 1\n"
    broken.sls: "a: [\n"
    list.sls: "- 1\n"
    odd.sls: "include: good\n"
  calls: [pillar.raw]
