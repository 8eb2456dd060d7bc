.render: &render
  calls: ["slsutil.renderer salt://calls.j2 default_renderer=jinja"]

looking:
  <<: *render
  files:
    file: {text: "café\r\nx", mode: "4640", owner: "daemon:bin", mtime: 1000}
    other: "café\r\ny\n"
    tree/a.conf: {text: "needle", mtime: 1000}
    tree/sub/B.CONF: "0123456789"
    tree/twin: {hardlink: a.conf}
    link: {link: file}
    dangling: {link: nosuch}
    SUMS: "d41d8cd98f00b204e9800998ecf8427e  a\n0CC175B9C0F1B6A831C399E269772661  b\n"
  states:
    calls.j2: |
      {% set file = salt.file %}
      {% for path in ['/scratch/file', '/scratch/link', '/scratch/dangling', '/scratch/tree/', '/dev/null', '/nosuch'] %}
      {{ path }} {{ file.file_exists(path) }} {{ file.directory_exists(path) }} {{ file.is_link(path) }}
      {{ file.is_chrdev(path) }} {{ file.is_blkdev(path) }} {{ file.is_fifo(path) }} {{ file.get_devmm(path) }}
      {{ file.access(path, 'f') }} {{ file.access(path, 'x') }} {{ file.get_sum(path, 'md5') }}
      {% endfor %}
      {% for path in ['a/b', '/a/b/', '//a//b/../c/.', '///', '', '../a/..'] %}
      {{ [file.dirname(path), file.basename(path), file.normpath(path), file.join('x', path, 'y')] }}
      {% endfor %}
      {% for path in ['/scratch/link', '/scratch/dangling', '/scratch/tree/a.conf'] %}
      {% for follow in [True, False] %}
      {% set stats = file.stats(path, follow_symlinks=follow) %}
      {{ stats.type }} {{ stats.target }} {{ stats.size }} {{ stats | sort }} {{ file.is_hardlink(path) }}
      {{ file.get_user(path, follow) }} {{ file.get_group(path, follow) }} {{ file.get_uid(path, follow) }}
      {{ file.get_gid(path, follow) }} {{ file.get_mode(path, follow) }}
      {% endfor %}
      {% endfor %}
      {{ file.stats('/scratch/file', 'sha1').sum }} {{ file.lstat('/scratch/file').st_mtime }} {{ file.lstat('/nosuch') }}
      {{ file.statvfs('/') | sort }} {{ file.readdir('/scratch/tree') | sort }} {{ file.pardir() }}
      {{ file.readlink('/scratch/link') }} {{ file.readlink('/scratch/link', canonicalize=True) }}
      {{ [file.read('/scratch/file'), file.read('/scratch/file', True), file.seek_read('/scratch/file', 2, 1)] }}
      {{ file.path_exists_glob('/scratch/*/s?b') }} {{ file.path_exists_glob('/scratch/*.no') }}
      {{ file.diskusage('/scratch/tree') }} {{ file.diskusage('/scratch/file') }}
      {{ [file.user_to_uid('daemon'), file.user_to_uid('no'), file.group_to_gid('bin'), file.uid_to_user(1)] }}
      {{ [file.uid_to_user(4321), file.gid_to_group(2), file.gid_to_group('bin'), file.gid_to_group('no')] }}
      {% set digest = file.get_hash('/scratch/file') %}
      {{ digest }} {{ file.check_hash('/scratch/file', digest) }} {{ file.check_hash('/scratch/file', 'md5:' ~ digest) }}
      {{ [file.get_diff('/scratch/file', '/scratch/other'), file.get_diff('/scratch/file', '/scratch/link')] }}
      {{ file.get_source_sum('/x/b', 'http://host/c', '/scratch/SUMS') | dictsort }}
      {{ file.apply_template_on_contents('{{ a }}', 'jinja', {'a': 1}, None, 'base') }}
      {{ file.grep('/scratch/tree/*.conf', 'NEED', '-i').stdout }}
      {{ file.find('/scratch/tree') }} {{ file.find('/scratch/t*', type='d', mindepth=1) }}
      {{ file.find('/scratch/tree', iname='*.conf', print='name,size,type,mode,user,md5') }}
      {{ file.find('/scratch/tree', name='*.conf') }} {{ file.find('/scratch/tree', regex='.w', maxdepth=1) }}
      {{ file.find('/scratch/tree', type='f', size='+7') }} {{ file.find('/scratch/tree', mtime='1w2d') }}
      {{ file.find('/scratch/tree', type='f', mtime='-1h') }} {{ file.find('/scratch', owner='daemon', group='bin') }}

changing:
  <<: *render
  files:
    file: {text: "x", mode: "0640", owner: "daemon:bin"}
    owned: "x"
    link: {link: owned}
    tree/sub/file: "x"
    merged/own: "y"
    replaced/own: "y"
    doomed/sub/file: "x"
    hollow/a/b: {dir: true}
    into: {dir: true}
    moving: "x"
    renaming: "x"
    logs/a.log: "x"
  states:
    calls.j2: |
      {% set file = salt.file %}
      {{ file.mkdir('/scratch/a/b', 'daemon', 'bin', 750) }} {{ file.makedirs('/scratch/c/d/file', mode='0700') }}
      {{ file.makedirs('/scratch/c/') }} {{ file.makedirs_perms('/scratch/e/f') }}
      {{ file.touch('/scratch/touched', mtime=1000) }} {{ file.stats('/scratch/touched').mtime }}
      {{ file.chown('/scratch/link', 'daemon', 'daemon') }} {{ file.lchown('/scratch/link', 'root', 'bin') }}
      {{ file.chgrp('/scratch/owned', 'sys') }} {{ file.set_mode('/scratch/owned', '0604') }}
      {{ file.symlink('file', '/scratch/new-link') }} {{ file.symlink('x', '/scratch/new-link', force=True) }}
      {{ file.link('/scratch/owned', '/scratch/second') }} {{ file.copy('/scratch/file', '/scratch/copy') }}
      {{ file.copy('/scratch/tree', '/scratch/merged', recurse=True) }}
      {{ file.copy('/scratch/tree', '/scratch/replaced', recurse=True, remove_existing=True) }}
      {{ file.move('/scratch/moving', '/scratch/into') }} {{ file.rename('/scratch/renaming', '/scratch/renamed') }}
      {{ file.remove('/scratch/doomed') }} {{ file.remove('/scratch/nosuch') }} {{ file.rmdir('/scratch/tree') }}
      {{ file.rmdir('/scratch/hollow', recurse=True, verbose=True) }} {{ file.find('/scratch/logs', 'delete') }}
