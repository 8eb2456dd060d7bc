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
