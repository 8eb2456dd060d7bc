# What only Salt's library has. pinch finds it where Salt's own packages put it.
.with-salt: &with-salt
  setup: |
    mkdir -p /opt/saltstack
    ln -s "$PINCH_SALT" /opt/saltstack/salt

states:
  <<: *with-salt
  sls: |
    setting:
      logrotate.set:
        - {key: rotate}
        - {value: {{ salt['xml.get_value']('/scratch/a.xml', './weeks') }}}
        - {conf_file: /scratch/logrotate.conf}
    after:
      cmd.run: [{name: cat /scratch/logrotate.conf}, {onchanges: [{logrotate: setting}]}]
    secret:
      test.show_notification: [{text: "{{ salt['config.get']('token') }}"}]
  config:
    token: sdb://shop/SHOP_TOKEN
    shop: {driver: env}
  env: {SHOP_TOKEN: opensesame}
  files: {a.xml: "<a><weeks>9</weeks></a>", logrotate.conf: "rotate 4\n"}
  unforeseen: [after]

# Each of these loads all of Salt's modules.
pyobjects-and-names:
  <<: *with-salt
  runs: [real]
  sls: |
    #!pyobjects
    with File.directory("/scratch/folder"):
        File.managed("/scratch/folder/note", contents=grains("id"))
  calls:
    - sys.list_functions xml
