ssh:
  setup: |
    useradd -d /scratch/fresh fresh
    useradd -d /scratch/known known
    mkdir fresh
    chown -R fresh: fresh
    chown -R known: known
  files:
    known/.ssh/authorized_keys: |
      # mine
      ssh-rsa AAAAkept kept
      ssh-rsa AAAAedit old comment
      ssh-ed25519 AAAAgone gone
    known/.ssh/managed: |
      ssh-rsa AAAAkept kept
      ssh-rsa AAAAmore surplus
    hosts: |
      old.example ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
      gone.example ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
    keys/ssh_host_rsa_key: "private\n"
    keys/ssh_host_rsa_key.pub: "public\n"
    keys/ssh_host_rsa_key-cert.pub: "signed\n"
    keys/sshd_config: ""
    /usr/local/bin/ssh-keyscan:
      mode: "0755"
      text: |
        #!/bin/sh
        for host; do :; done
        echo $host ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAC
  states:
    calls.sls: |
      answers: {{ [
        salt.ssh.auth_keys('fresh'), salt.ssh.host_keys('/scratch/keys'), salt.ssh.host_keys('/scratch/keys', False, False),
        salt.ssh.set_auth_key_from_file('known', 'salt://keys.pub'), salt.ssh.rm_auth_key_from_file('known', 'salt://keys.pub'),
      ] | json }}
    keys.pub: |
      no-pty ssh-rsa AAAAfile first
      ssh-ed25519 AAAAtwo2 second
  sls: |
    AAAAbare:
      ssh_auth.present:
        - user: fresh
    whole-line:
      ssh_auth.present:
        - name: command="echo a, b",no-pty ssh-ed25519 AAAAline some comment
        - user: fresh
    from-file:
      ssh_auth.present:
        - user: fresh
        - source: salt://keys.pub
        - config: '%h/.ssh/%u'
    AAAAedit:
      ssh_auth.present:
        - user: known
        - enc: rsa
        - comment: new
        - options: [no-pty, 'from="10.0.0.1"']
    AAAAgone:
      ssh_auth.absent:
        - user: known
    deleted-file:
      ssh_auth.absent:
        - user: known
        - source: salt://deleted.pub
    not-base64!:
      ssh_auth.present:
        - user: known
    managed:
      ssh_auth.manage:
        - user: known
        - config: .ssh/managed
        - ssh_keys: [ssh-rsa AAAAkept kept, ssh-rsa AAAAnew1 new]
    new.example:
      ssh_known_hosts.present:
        - user: fresh
        - enc: ssh-ed25519
        - key: AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB
        - port: 2222
        - hash_known_hosts: False
    old.example:
      ssh_known_hosts.present:
        - config: /scratch/hosts
        - enc: ssh-ed25519
        - key: AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB
        - hash_known_hosts: False
    scanned.example:
      ssh_known_hosts.present:
        - user: known
        - fingerprint: 05:cc:16:0d:3f:21:42:e7:a1:3f:3e:1a:b0:87:7a:51:d7:bc:52:2c:1b:d0:81:aa:8d:4d:3f:b4:83:ab:69:a7
        - hash_known_hosts: False
    impostor.example:
      ssh_known_hosts.present:
        - user: known
        - fingerprint: aa:bb
    gone.example:
      ssh_known_hosts.absent:
        - config: /scratch/hosts
  runs: [dry, real, second]
  calls:
    - slsutil.renderer /srv/salt/calls.sls
  differences:
    - at: ['* > deleted-file > result', '* > deleted-file > comment']
      reason: Salt reports success though it could not know which keys to remove.
      matches: ^False$|deleted.pub
    - at: [dry > exit, dry > not-base64! > result, dry > not-base64! > comment]
      reason: The dry run finds what the real run will refuse.
      matches: ^(2|False|Invalid public ssh key.*)$
    - at: '* > managed > name'
      reason: Salt loses the state's name.
      pinch: managed
