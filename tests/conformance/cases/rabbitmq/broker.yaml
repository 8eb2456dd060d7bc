rabbitmq-broker:
  soak: true
  systemd: true
  packages: [rabbitmq-server]
  sls: |
    shop: rabbitmq_vhost.present
    new: {rabbitmq_user.present: [password: secret, perms: [/: [a, b, c]]]}
    guest: rabbitmq_user.absent
    short: {rabbitmq_policy.present: [pattern: ^q, definition: '{"max-length": 5}']}
    rabbitmq_shovel: rabbitmq_plugin.enabled
    cluster: {rabbitmq_cluster.joined: [host: testhost]}
  runs: [dry, real]
  differences:
    - at: dry > new > changes > perms
      reason: Salt's dry run leaves out the permissions of a new user.
      pinch: {new: {/: {configure: a, write: b, read: c}}}
    - at: real > short > comment
      reason: rabbitmqctl repeats the definition, which pinch passes without spaces.
      pinch: 'Setting policy "short" for pattern "^q" to "{"max-length":5}" with priority "0" for vhost "/" ...'
