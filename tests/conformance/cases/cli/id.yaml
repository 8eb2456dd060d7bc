.guess: &guess
  watch: [/etc/salt/minion_id]
  calls: [grains.item id fqdn host domain]

qualified-by-hosts:
  <<: *guess
  setup: |
    sed -i '/^id:/d' /etc/salt/minion
    printf '127.0.0.1 localhost\n127.0.1.1 testhost.example.org testhost\n' >/etc/hosts

short-name-first:
  <<: *guess
  config: {append_domain: lan}
  setup: |
    sed -i '/^id:/d' /etc/salt/minion
    printf '127.0.0.1 localhost\n10.0.0.5 testhost testhost.example.org\n' >/etc/hosts
