gems-and-sources:
  soak: true
  oracle: 3006
  systemd: true
  packages: [ruby, supervisor]
  setup: |
    "$PINCH_SOURCE/tests/integration/modules/gem/source.sh"
    gem install -N gone
  inspect: ls /var/lib/gems/*/specifications; gem sources
  sls: |
    plain: gem.installed
    pinned: {gem.installed: [version: '1.0']}
    ranged: {gem.installed: [version: '< 2']}
    gone: gem.removed
    http://127.0.0.1:8808/mirror/: gem.sources_add
    http://127.0.0.1:8808/old/: gem.sources_remove
  apply: state.apply main
  calls:
    - gem.list
    - gem.sources_list
