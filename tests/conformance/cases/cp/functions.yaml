functions:
  runs: [real]
  states:
    web/init.sls: ""
    web/files/a.txt: {text: "a\n", mode: "0640"}
    web/files/deep/b.conf: "b\n"
    web/files/empty: {dir: true}
    web/files-too/c: "c\n"
    web/link: {link: files/a.txt}
  files: {out: {dir: true}, local: "local\n"}
  sls: |
    look:
      module.run:
        - cp.envs: []
        - cp.list_states: []
        - cp.list_master: [prefix: web/files/]
        - cp.list_master_dirs: []
        - cp.list_master_symlinks: []
        - cp.hash_file: [salt://web/files/a.txt]
        - cp.hash_file:absent: [salt://absent]
        - cp.hash_file:local: [/scratch/local]
        - cp.stat_file: [salt://web/files/a.txt]
        - cp.get_file_str: [salt://web/files/a.txt]
        - cp.get_file_str:absent: [salt://absent]
    cache:
      module.run:
        - cp.is_cached:before: [salt://web/files/deep/b.conf]
        - cp.cache_file: [salt://web/files/deep/b.conf]
        - cp.cache_file:absent: [salt://absent]
        - cp.is_cached: [salt://web/files/deep/b.conf]
        - cp.cache_dest: [salt://web/x]
        - cp.cache_files: [[salt://web/files/a.txt]]
        - cp.cache_dir: [salt://web/files, exclude_pat: "*.conf"]
        - cp.cache_local_file: [/scratch/local]
    copy:
      module.run:
        - cp.get_file: [salt://web/files/a.txt, /scratch/copy]
        - cp.get_file:into: [salt://web/files/a.txt, /scratch/out/]
        - cp.get_file:makedirs: [salt://web/files/a.txt, /scratch/new/a, makedirs: true]
        - cp.get_file:nowhere: [salt://web/files/a.txt, /scratch/absent/a]
        - cp.get_file:absent: [salt://absent, /scratch/absent]
        - cp.get_template: [salt://web/files/a.txt, /scratch/rendered]
        - cp.get_template:over: [salt://web/files/a.txt, /scratch/copy]
        - cp.get_dir: [salt://web/files, /scratch/out]
        - cp.get_url: [salt://web/files/a.txt, dest: /scratch/url]
        - cp.recv: [files: {/elsewhere/name: received}, dest: /scratch/out]
        - cp.recv_chunked: [/scratch/parts/file, H4sIAAAAAAAAA0vLLCouAQBX7nGSBQAAAA==, mode: 384]
        - cp.recv_chunked:more: [/scratch/parts/file, IHBhcnQ=, append: true, compressed: false]

listing-below-a-prefix:
  states:
    web/files/a.txt: "a\n"
    web/files/deep/b.conf: "b\n"
    web/files/deep/link: {link: b.conf}
    web/files/empty: {dir: true}
    web/files-too/c: "c\n"
    web/linked: {link: files}
  runs: [real]
  sls: |
    look:
      module.run:
      {%- for prefix in ['web/files/d', 'web/files/deep/b', 'web/linked/deep/b', 'absent/x', 'web/files/a.txt/x'] %}
        - "cp.list_master:{{ loop.index }}": [prefix: {{ prefix }}]
        - "cp.list_master_dirs:{{ loop.index }}": [prefix: {{ prefix }}]
      {%- endfor %}
      {%- for prefix in ['web/../web/f', 'web//files/a', './web/f', '../salt/web/f'] %}
        - "cp.list_master:odd{{ loop.index }}": [prefix: {{ prefix }}]
      {%- endfor %}
        - cp.list_master_symlinks: [prefix: web/files/deep/l]
