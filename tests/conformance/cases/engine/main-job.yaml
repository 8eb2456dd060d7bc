append-and-command:
  sls: |
    passthrough:
      file.append:
        - name: /scratch/lxc/101.conf
        - text:
          - "lxc.cgroup2.devices.allow: c 166:* rwm"
          - "lxc.mount.entry: /dev/ttyACM0 dev/ttyACM0 none bind,optional,create=file"
    mark:
      cmd.run:
        - name: echo made; touch /scratch/made
        - creates: /scratch/made
        - require:
          - file: passthrough
  files:
    lxc/101.conf: {text: "arch: amd64\n", mode: "0640", owner: "root:www-data"}

ping-and-echo:
  calls:
    - test.ping
    - {call: test.echo 'two words', out: default}
