# What only Salt's library has. pinch finds it where Salt's own packages put it.
.with-salt: &with-salt
  setup: |
    mkdir -p /opt/saltstack
    ln -s "$PINCH_SALT" /opt/saltstack/salt

states:
  <<: *with-salt
  apply: state.apply main
  states:
    main.sls: |
      include: [objects]
      setting:
        xml.value_present: [{name: /scratch/a.xml}, {xpath: ./port}, {value: "{{ salt['xml.get_value']('/scratch/b.xml', './port') }}"}]
      after:
        cmd.run: [{name: cat /scratch/a.xml}, {onchanges: [{xml: setting}]}]
      unavailable:
        postgres_user.present: []
      secret:
        test.show_notification: [{text: "{{ salt['config.get']('token') }}"}]
    objects.sls: |
      #!pyobjects
      with File.directory("/scratch/folder"):
          File.managed("/scratch/folder/note", contents=grains("id"))
  config:
    token: sdb://shop/SHOP_TOKEN
    shop: {driver: env}
  env: {SHOP_TOKEN: opensesame}
  files: {a.xml: "<a><port>1</port></a>", b.xml: "<a><port>2</port></a>"}

functions:
  <<: *with-salt
  pillar: "password: hunter2\n"
  files: {a.xml: "<a><port>1</port></a>"}
  calls:
    - xml.get_value /scratch/a.xml ./port
    - sys.list_functions xml
    - {call: xml.no_such, out: default, stderr: true}
