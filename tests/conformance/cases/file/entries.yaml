symlinks:
  files:
    right: {link: target/}
    wrong: {link: elsewhere}
    owned: {link: target}
    inherited: {link: target, owner: "daemon:daemon"}
    forced: "x"
    stowed/file: "x"
    atomic: "x"
    saved/inner: "x"
  sls: |
    new: {file.symlink: [name: /scratch/new, target: /nosuch]}
    deep: {file.symlink: [name: /scratch/a/b/link, target: x, makedirs: true, user: daemon, mode: 750]}
    right: {file.symlink: [name: /scratch/right, target: target/]}
    wrong: {file.symlink: [name: /scratch/wrong, target: target]}
    owned: {file.symlink: [name: /scratch/owned, target: target, user: daemon, group: bin]}
    inherited: {file.symlink: [name: /scratch/inherited, target: target, inherit_user_and_group: true]}
    forced: {file.symlink: [name: /scratch/forced, target: target, force: true]}
    stowed: {file.symlink: [name: /scratch/stowed, target: target, backupname: /scratch/attic/it, makedirs: true, force: true]}
    saved: {file.symlink: [name: /scratch/saved, target: target, backupname: saved.old, force: true]}

hard-links:
  files:
    target: "x"
    right: {hardlink: target}
    other: "y"
    wrong: {hardlink: other}
    forced: "z"
  sls: |
    new: {file.hardlink: [name: /scratch/new, target: /scratch/target]}
    deep: {file.hardlink: [name: /scratch/a/link, target: /scratch/target, makedirs: true, dir_mode: 700]}
    right: {file.hardlink: [name: /scratch/right, target: /scratch/target]}
    wrong: {file.hardlink: [name: /scratch/wrong, target: /scratch/target]}
    forced: {file.hardlink: [name: /scratch/forced, target: /scratch/target, force: true]}

presence:
  files:
    file: "x"
    tree/sub/file: "x"
    tree/link: {link: ../stays}
    stays/file: "x"
    dangling: {link: nosuch}
    dated: {text: "x", mtime: 5}
  inspect: stat -c '%n %Y' dated; stat -c '%n %Y' stamped 2>/dev/null || true
  sls: |
    file: {file.absent: [name: /scratch/file]}
    tree: {file.absent: [name: /scratch/tree/]}
    dangling: {file.absent: [name: /scratch/dangling]}
    gone: {file.absent: [name: /scratch/no/such]}
    exists: {file.exists: [name: /scratch/stays]}
    missing: {file.missing: [name: /scratch/nosuch]}
    dated: {file.touch: [name: /scratch/dated, mtime: 1000]}
    stamped: {file.touch: [name: /scratch/stamped, mtime: "20"]}
  differences:
    - at: [second > dated > changes, second > stamped > changes]
      reason: Salt sets times that are right again.
      pinch: {}
    - at: [second > dated > comment, second > stamped > comment]
      reason: The same.
      matches: exists and has the correct times

copy-and-rename:
  files:
    file: {text: "x", mode: "0640", owner: "daemon:daemon"}
    tree/sub/file: {text: "x", mode: "0600", owner: "daemon:daemon"}
    tree/link: {link: sub}
    taken: "mine"
    into: {dir: true}
    old: "x"
    old-tree/file: "x"
    old-link: {link: nosuch}
    over: "new"
    replaced/inner: "x"
  sls: |
    file: {file.copy: [name: /scratch/copy, source: /scratch/file]}
    owned: {file.copy: [name: /scratch/a/b, source: /scratch/file, user: bin, mode: 604, makedirs: true]}
    tree: {file.copy: [name: /scratch/tree-copy, source: /scratch/tree, user: bin, group: daemon]}
    preserved: {file.copy: [name: /scratch/tree-kept, source: /scratch/tree, preserve: true]}
    taken: {file.copy: [name: /scratch/taken, source: /scratch/file]}
    into: {file.copy: [name: /scratch/into, source: /scratch/file, subdir: true]}
    old: {file.rename: [name: /scratch/c/new, source: /scratch/old, makedirs: true]}
    old-tree: {file.rename: [name: /scratch/new-tree, source: /scratch/old-tree]}
    old-link: {file.rename: [name: /scratch/new-link, source: /scratch/old-link]}
    not-over: {file.rename: [name: /scratch/taken, source: /scratch/file]}
    over: {file.rename: [name: /scratch/replaced, source: /scratch/over, force: true]}

refusals:
  runs: [real]
  files: {file: "x", other: "y", folder: {dir: true}}
  sls: |
    link-over-file: {file.symlink: [name: /scratch/file, target: x]}
    link-over-folder: {file.symlink: [name: /scratch/folder, target: x]}
    no-sources: {file.managed: [name: /scratch/sourceless, source: []]}
    link-no-folder: {file.symlink: [name: /scratch/no/link, target: x]}
    link-no-user: {file.symlink: [name: /scratch/link, target: x, user: nosuch, group: neither]}
    link-backup-taken: {file.symlink: [name: /scratch/file, target: x, backupname: other]}
    link-backup-relative: {file.symlink: [name: /scratch/file, target: x, backupname: a/b]}
    hard-over-file: {file.hardlink: [name: /scratch/file, target: /scratch/other]}
    hard-to-folder: {file.hardlink: [name: /scratch/folder, target: /scratch/other]}
    hard-from-folder: {file.hardlink: [name: /scratch/link, target: /scratch/folder]}
    hard-no-target: {file.hardlink: [name: /scratch/link, target: /scratch/nosuch]}
    hard-no-folder: {file.hardlink: [name: /scratch/no/link, target: /scratch/file]}
    exists: {file.exists: [name: /scratch/nosuch]}
    missing: {file.missing: [name: /scratch/file]}
    root: {file.absent: [name: /]}
    touch: {file.touch: [name: /scratch/no/file]}
    copy-no-source: {file.copy: [name: /scratch/x, source: /scratch/nosuch]}
    copy-no-folder: {file.copy: [name: /scratch/no/x, source: /scratch/file]}
    rename-no-folder: {file.rename: [name: /scratch/no/x, source: /scratch/file]}
    tidy-no-folder: {file.tidied: [name: /scratch/file]}

tidied:
  files:
    by-age/old: {text: "x", mtime: 1000}
    by-age/new: "x"
    by-size/big: "0123456789"
    by-size/small: "x"
    by-name/a.log: "x"
    by-name/keep.log: "x"
    by-name/b.txt: "x"
    both/old-big: {text: "0123456789", mtime: 1000}
    both/old: {text: "x", mtime: 1000}
    folders/sub/file: "x"
    links/link: {link: nosuch}
  sls: |
    by-age: {file.tidied: [name: /scratch/by-age, age: 30, age_size_only: age, time_comparison: mtime]}
    by-size: {file.tidied: [name: /scratch/by-size, size: 0.005KB, age: 30]}
    by-name: {file.tidied: [name: /scratch/by-name, matches: ['.*\.log'], exclude: [keep]]}
    both: {file.tidied: [name: /scratch/both, age: 1, size: 5, age_size_logical_operator: and, time_comparison: mtime]}
    folders: {file.tidied: [name: /scratch/folders, rmdirs: true, full_path_match: true, matches: [/scratch/folders/s]]}
    links: {file.tidied: [name: /scratch/links, rmlinks: false]}
