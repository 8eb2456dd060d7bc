known-hosts-functions:
  setup: useradd -m worker
  watch: [/home/worker/.ssh/known_hosts]
  states:
    calls.sls: |
      {% set key = 'AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA' %}
      answers: {{ [
        salt.ssh.set_known_host('worker', 'one.example', key=key, enc='ssh-ed25519', hash_known_hosts=False),
        salt.ssh.set_known_host('worker', 'two.example', key=key, enc='ssh-ed25519', hash_known_hosts=False),
        salt.ssh.get_known_host_entries('worker', 'one.example'), salt.ssh.get_known_host_entries('worker', 'none'),
        salt.ssh.rm_known_host('worker', 'one.example').status,
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
