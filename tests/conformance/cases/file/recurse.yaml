.tree: &tree
  app/top.conf: "top {{ 1 + 1 }}\n"
  app/sub/run.sh: {text: "#!/bin/sh\n", mode: "0755"}

filling:
  states:
    <<: *tree
    one/only: "one\n"
    two/only: "two\n"
    two/more: "more\n"
    linked/file: "x\n"
    linked/link: {link: file}
    hollow/empty: {dir: true}
    hollow/file: "x\n"
  files:
    stale/only: "old\n"
    kept/only: "mine\n"
    cleaned/only: "one\n"
    cleaned/stray: "x"
    cleaned/keep.me: "x"
    secret/only: "old\n"
  ignore: [dry > * > comment]
  differences:
    - at: dry > hollow > changes > /scratch/hollow/.
      reason: Salt announces the folder twice.
      absent: true
  sls: |
    {% macro recurse(name, source) %}
    {{ name }}:
      file.recurse:
        - name: /scratch/{{ name }}
        - source: {{ source | json }}
        {%- for key, value in kwargs.items() %}
        - {{ key }}: {{ value | json }}
        {%- endfor %}
    {% endmacro %}
    {{ recurse('plain', 'salt://app') }}
    {{ recurse('deep/owned', 'salt://app/', user='daemon', group='bin', dir_mode=750, file_mode=640, template='jinja') }}
    {{ recurse('modes', 'salt://app', file_mode='keep') }}
    {{ recurse('shallow', 'salt://app', maxdepth=0) }}
    {{ recurse('included', 'salt://app', include_pat='E@\\.sh$') }}
    {{ recurse('excluded', 'salt://app', exclude_pat=['sub/*']) }}
    {{ recurse('first', ['salt://nosuch', 'salt://one', 'salt://two']) }}
    {{ recurse('merged', ['salt://one', 'salt://two'], merge=True) }}
    {{ recurse('links', 'salt://linked', keep_symlinks=True) }}
    {{ recurse('no-links', 'salt://linked') }}
    {{ recurse('hollow', 'salt://hollow', include_empty=True) }}
    {{ recurse('stale', 'salt://one') }}
    {{ recurse('kept', 'salt://one', replace=False) }}
    {{ recurse('secret', 'salt://one', show_changes=False) }}
    {{ recurse('cleaned', 'salt://one', clean=True, exclude_pat='*.me') }}

comments-and-refusals:
  states: {one/only: "one\n", two/only: "two\n", two/more: "more\n"}
  files: {file: "x", stale/only: "old\n", stale/stray: "x", blocked/only/inner: "x"}
  sls: |
    stale: {file.recurse: [name: /scratch/stale, source: "salt://one", clean: true]}
    blocked: {file.recurse: [name: /scratch/blocked, source: "salt://two"]}
    file: {file.recurse: [name: /scratch/file, source: "salt://one"]}
    mode: {file.recurse: [name: /scratch/x, source: "salt://one", mode: 644]}
    local: {file.recurse: [name: /scratch/x, source: /etc]}
    missing: {file.recurse: [name: /scratch/x, source: "salt://nosuch"]}
