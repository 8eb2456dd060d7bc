.archives: &archives
  setup: |
    mkdir -p /tmp/build/app/bin /tmp/build/app/empty /srv/salt
    cd /tmp/build
    printf '#!/bin/sh\n' >app/bin/run
    echo settings >app/café.conf
    head -c 3000000 /dev/zero >app/large
    ln -s bin/run app/run
    ln app/bin/run app/bin/same
    chmod 750 app/bin app/bin/run
    chown daemon:adm app/café.conf
    pack="tar --sort=name --mtime=2020-01-01"
    $pack -cf /srv/salt/app.tar app
    $pack -czf /srv/app.tar.gz app
    $pack -cJf /srv/app.tar.xz app
    $pack -cf /srv/flat.tar -C app bin large
    $pack -cf /srv/dotted.tar -C app .
    python3 -m zipfile -c /srv/app.zip app/bin
    sha256sum /srv/app.tar.gz >/srv/sums

extracted:
  <<: *archives
  sls: |
    gzip:
      archive.extracted: [{name: /scratch/gzip}, {source: /srv/app.tar.gz}, {source_hash: /srv/sums}]
    owned:
      archive.extracted: [{name: /scratch/new/owned/}, {source: "file:///srv/app.tar.xz"}, {user: daemon}, {group: adm}]
    stripped:
      archive.extracted:
        - {name: /scratch/stripped}
        - {source: /srv/app.tar.gz}
        - {options: "z --strip-components=1"}
        - {enforce_toplevel: false}
        - {trim_output: 2}
    zip:
      archive.extracted: [{name: /scratch/zip}, {source: /srv/app.zip}]
    dotted:
      archive.extracted: [{name: /scratch/dotted}, {source: /srv/dotted.tar}]
    bomb:
      archive.extracted: [{name: /scratch/bomb}, {source: /srv/flat.tar}]
    guarded:
      archive.extracted: [{name: /scratch/guarded}, {source: /srv/absent.tar}, {if_missing: /srv/sums}]
    cleaned:
      archive.extracted: [{name: /scratch/cleaned}, {source: /srv/app.tar.gz}, {clean: true}]
    emptied:
      archive.extracted: [{name: /scratch/emptied}, {source: /srv/app.tar.gz}, {clean_parent: true}]
    in-the-way:
      archive.extracted: [{name: /scratch/misfit}, {source: /srv/app.tar.gz}]
    unknown-format:
      archive.extracted: [{name: /scratch/unknown}, {source: /srv/sums}]
    not-a-folder:
      archive.extracted: [{name: /srv/sums}, {source: /srv/app.tar.gz}]
  files:
    cleaned/app/stale: old
    cleaned/kept: old
    emptied/stale: old
    misfit/app/run: no link

from-the-tree:
  <<: *archives
  sls: |
    tree:
      archive.extracted: [{name: /scratch/tree}, {source: [salt://absent.tar, salt://app.tar]}]
    forced:
      archive.extracted: [{name: /scratch/misfit}, {source: salt://app.tar}, {force: true}]
  files:
    misfit/app/run: no link

modes-owners-and-members:
  setup: |
    mkdir -p /tmp/build/app/bin
    cd /tmp/build
    echo program >app/bin/run
    echo shared >app/notes
    chmod 664 app/notes
    zip -q -P sesame /srv/locked.zip app/ app/notes
    tar --sort=name -cf /srv/dotted.tar -C app .
    ln -s bin/run app/link
    tar --sort=name --owner=stranger:1234 --group=adm:1234 -czf /srv/app.tgz app
    mkdir etc
    echo setting >etc/app.conf
    tar -cf /srv/scattered.tar etc/app.conf app/notes
    python3 - <<'END'
    import zipfile
    for path, system in (("/srv/windows.zip", 0), ("/srv/bare.zip", 3)):
        with zipfile.ZipFile(path, "w") as archive:
            for name in ("app/", "app/file"):
                entry = zipfile.ZipInfo(name)
                archive.writestr(entry, "")
                entry.create_system, entry.external_attr = system, 0x10 if name == "app/" else 0
    END
  runs: [real, second]
  sls: |
    windows:
      archive.extracted: [{name: /scratch/windows}, {source: /srv/windows.zip}]
    bare:
      archive.extracted: [{name: /scratch/bare}, {source: /srv/bare.zip}]
    locked:
      archive.extracted: [{name: /scratch/locked}, {source: /srv/locked.zip}, {password: sesame}]
    dotted:
      archive.extracted: [{name: /scratch/dotted}, {source: /srv/dotted.tar}, {user: daemon}, {group: adm}]
    chosen:
      archive.extracted:
        - {name: /scratch/chosen}
        - {source: /srv/app.tgz}
        - {options: "z --strip-components=1 app/bin"}
        - {if_missing: /scratch/chosen/bin}
        - {enforce_toplevel: false}
    scattered:
      archive.extracted: [{name: /scratch/scattered}, {source: /srv/scattered.tar}, {clean: true}, {user: daemon}]
    trimmed:
      archive.extracted: [{name: /scratch/trimmed}, {source: /srv/app.tgz}, {trim_output: "2"}, {password: false}]
    {% for name, options in {
      'renamed': '--transform s,^app,new, --xform=\'s/r\\(u\\)N/&-\\1/i;s/n/_/gS\'',
      'unanchored': '--wildcards --no-anchored "ru*"',
      'skipping': '--skip-old-files --numeric-owner',
      'newer': '--keep-newer-files -C . -m -I gzip --warning=no-timestamp --owner=daemon',
      'folders': '--no-overwrite-dir',
    }.items() %}
    {{ name }}:
      archive.extracted:
        - {name: /scratch/{{ name }}}
        - {source: /srv/app.tgz}
        - {options: {{ options | json }}}
        - {if_missing: /scratch/{{ name }}/{{ '_ew' if name == 'renamed' else 'app/bin' }}}
    {% endfor %}
  files:
    scattered/etc/precious: kept
    scattered/real/other: kept
    scattered/app: {link: real}
    skipping/app/notes: {text: mine, mtime: 1}
    newer/app/notes: {text: mine, mtime: 4000000000}
    folders/app: {dir: true, mode: "0700"}
