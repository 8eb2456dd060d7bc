records:
  files:
    /etc/resolv.conf: "nameserver 127.0.0.1\n"
    # Gives every name one record of each type.
    server.py: |
      import os, socket
      host = b"\4host\7example\0"
      records = {1: b"\12\0\0\1", 28: bytes(15) + b"\1", 2: host, 5: host, 12: host, 15: b"\0\12" + host, 16: b"\2hi"}
      server = socket.socket(type=socket.SOCK_DGRAM)
      server.bind(("127.0.0.1", 53))
      if os.fork():
          raise SystemExit
      while True:
          query, client = server.recvfrom(512)
          question = query[12 : query.index(b"\0", 12) + 5]
          data = records[question[-3]]
          record = b"\xc0\x0c" + question[-4:] + bytes([0, 0, 0, 9, 0, len(data)]) + data
          server.sendto(query[:2] + b"\x81\x80\0\1\0\1\0\0\0\0" + question + record, client)
  setup: python3 server.py
  states:
    calls.sls: |
      answers: {{ [
        salt.dig.A('a.example'), salt.dig.AAAA('a.example', '127.0.0.1'),
        salt.dig.CNAME('a.example'), salt.dig.PTR('10.0.0.1'), salt.dig.TXT('a.example'), salt.dig.NS('example'),
        salt.dig.NS('example', False), salt.dig.MX('example'), salt.dig.MX('example', True),
        salt.dnsutil.A('a.example'), salt.dnsutil.AAAA('a.example', '127.0.0.1'),
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
