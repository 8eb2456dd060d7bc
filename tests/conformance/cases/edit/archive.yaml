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
    tar --sort=name --zstd -cf /srv/app.tar.zst app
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
        - {source: /srv/app.tar.zst}
        - {archive_format: tar}
        - {options: "--zstd --strip-components=1 app/bin"}
        - {if_missing: /scratch/chosen/bin}
        - {enforce_toplevel: false}
