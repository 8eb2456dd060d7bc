routes-and-other-spellings:
  setup: |
    ip address add 10.1.0.5/24 dev lo
    ip address add fd00:1::5/64 dev lo
    ip route add default via 10.1.0.1
  states:
    calls.sls: |
      answers: {{ [
        salt.network.hwaddr('lo'), salt.network.ipaddrs(), salt.network.ipaddrs6(), salt.network.ip_networks6(),
        salt.network.routes('inet'), salt.network.fqdns(),
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
