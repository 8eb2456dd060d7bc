folders:
  files:
    right: {dir: true}
    wrong: {dir: true, mode: "0700"}
    tree/file: "x"
    children/file: "x"
    only-files/sub/file: "x"
    only-folders/sub/file: "x"
    shallow/sub/file: "x"
    quiet/file: "x"
    links/link: {link: ../target}
    followed/link: {link: ../other-target}
    target: "x"
    other-target: "x"
    in-the-way: "x"
    saved: "x"
    real: {dir: true}
    link: {link: real}
    forced-link: {link: real}
  sls: |
    {% macro folder(name) %}
    {{ name }}:
      file.directory:
        - name: /scratch/{{ name }}
        {%- for key, value in kwargs.items() %}
        - {{ key }}: {{ value | json }}
        {%- endfor %}
    {% endmacro %}
    {{ folder('new') }}
    {{ folder('slash/', mode=2750, user='daemon', group='bin') }}
    {{ folder('a/b/c', makedirs=True, dir_mode='0750', user='daemon') }}
    {{ folder('right', mode=755, user='root') }}
    {{ folder('wrong', mode=755, user='daemon', group=2) }}
    {{ folder('tree', user='daemon', group='bin', dir_mode=750, file_mode=640, recurse=['user', 'group', 'mode']) }}
    {{ folder('children', user='daemon', recurse=['user'], children_only=True) }}
    {{ folder('only-files', user='daemon', recurse=['user', 'ignore_dirs']) }}
    {{ folder('only-folders', mode=700, recurse=['mode', 'ignore_files']) }}
    {{ folder('shallow', group='bin', recurse=['group'], max_depth=1) }}
    {{ folder('quiet', group='bin', recurse=['group', 'silent']) }}
    {{ folder('links', user='daemon', mode=755, recurse=['user', 'mode']) }}
    {{ folder('followed', user='daemon', recurse=['user'], follow_symlinks=True) }}
    {{ folder('in-the-way', force=True) }}
    {{ folder('saved', backupname='/scratch/saved.old') }}
    {{ folder('link', mode=700) }}
    {{ folder('forced-link', force=True) }}
  ignore: [dry > forced-link > comment, dry > forced-link > changes > /scratch/forced-link]
  differences:
    - at: dry > forced-link > result
      reason: Salt's dry run calls it right, and its real run replaces the link.
      pinch: null

clean:
  states: {app/given: "x"}
  files:
    conf/stray/inner: "x"
    conf/site.local: "x"
    conf/by-id: "x\n"
    conf/by-name: "x\n"
    conf/data/precious: "x"
    conf/app/given: "x"
    other/app/given: "x"
    other/app/stale: "x"
  sls: |
    by-id:
      file.managed: [name: /scratch/conf/by-id, contents: x]
    /scratch/conf/by-name:
      file.managed: [contents: x, require_in: [file: conf]]
    /scratch/conf/data:
      file.directory: []
    /scratch/conf/app:
      file.recurse: [source: "salt://app"]
    conf:
      file.directory:
        - name: /scratch/conf
        - clean: true
        - exclude_pat: ["*.local", "E@^nothing$"]
        - require: [file: by-id, file: /scratch/conf/data, file: /scratch/conf/app]
    /scratch/other/app:
      file.recurse: [source: "salt://app"]
    /scratch/other:
      file.directory: [clean: true, require: [file: /scratch/other/app]]

refusals:
  files: {file: "x", taken: "x", real: {dir: true}, link: {link: real}}
  sls: |
    file: {file.directory: [name: /scratch/file]}
    link: {file.directory: [name: /scratch/link, allow_symlink: false]}
    backup: {file.directory: [name: /scratch/file, backupname: /scratch/taken]}
    depth: {file.directory: [name: /scratch/real, clean: true, max_depth: 1]}
    word: {file.directory: [name: /scratch/real, recurse: [owner]]}
    not-a-list: {file.directory: [name: /scratch/real, recurse: true]}
    both: {file.directory: [name: /scratch/real, recurse: [ignore_files, ignore_dirs]]}

earlier-state-provides:
  runs: [dry]
  sls: |
    /scratch/app: {file.directory: []}
    /scratch/app/sub: {file.directory: [user: comes-later]}
    /scratch/app/conf: {file.managed: [contents: x, user: comes-later, group: comes-later]}
    /scratch/app/link: {file.symlink: [target: conf]}
    /scratch/app/stamp: {file.touch: []}
