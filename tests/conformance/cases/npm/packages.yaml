npm-packages:
  soak: true
  oracle: 3006
  systemd: true
  packages: [npm]
  setup: |
    "$PINCH_SOURCE/tests/integration/modules/npm/registry.sh"
    npm install -g gone pinned@2.0.0 ranged
  inspect: grep -r version /usr/local/lib/node_modules | sort
  sls: |
    plain: npm.installed
    pinned@1.0.0: npm.installed
    gone: npm.removed
  apply: state.apply main
  calls:
    - npm.list
