users-and-groups:
  setup: |
    groupadd -g 3000 crew
    groupadd -g 3001 spare
    groupadd -g 3002 doomed
    groupadd -g 3003 moved
    useradd -m -u 3100 -G crew,spare -c 'Old Name,1' changed
    useradd -m -u 3101 -G spare leaving
    useradd -u 3102 -G spare -p '$6$salt$old' homeless
    useradd -m -u 3103 -p '$6$salt$old' hashed
    useradd -m -u 3104 -p '$6$salt$old' locked
    useradd -u 3105 -d /home/locked lodger
  watch: [/etc/passwd, /etc/group, /etc/shadow, /etc/gshadow]
  inspect: stat -c '%n %U:%G %a' /home/* /srv/*
  mask: ['(?<=:)2\d{4}(?=:)']
  ignore: ['* > * > changes > lstchg']
  sls: |
    team:
      group.present:
        - gid: 3010
        - members: [changed]
    services:
      group.present:
        - system: True
    crew:
      group.present:
        - addusers: [locked]
    moved:
      group.present:
        - gid: 3020
    any-number:
      group.present:
        - gid: ''
    taken:
      group.present:
        - gid: 3000
    doomed:
      group.absent
    plain:
      user.present
    full:
      user.present:
        - uid: 3200
        - gid: crew
        - groups: [spare]
        - optional_groups: [adm, unknown]
        - home: /srv/full
        - shell: /bin/bash
        - fullname: Zoë Full
        - workphone: 123
        - password: $6$salt$hash
        - mindays: 1
        - maxdays: 90
        - warndays: 5
        - inactdays: 3
        - expire: 30000
    daemonic:
      user.present:
        - system: True
        - createhome: False
        - usergroup: True
        - empty_password: True
    changed:
      user.present:
        - shell: /bin/dash
        - fullname: New Name
        - groups: [crew, adm]
        - optional_groups: [team]
        - password: $6$salt$new
        - maxdays: 30
    homeless:
      user.present:
        - groups: [adm]
        - remove_groups: False
        - password: $6$salt$new
        - enforce_password: False
    hashed:
      user.present:
        - password: secret
        - hash_password: True
    locked:
      user.present:
        - password_lock: True
    renumbered:
      user.present:
        - name: hashed
        - uid: 4000
    groupless:
      user.present:
        - groups: [unknown]
    comma:
      user.present:
        - fullname: Last, First
    leaving:
      user.absent:
        - purge: True
    lodger:
      user.absent:
        - purge: True
    zero:
      user.present:
        - name: hashed
        - uid: 0
    never:
      user.absent
  differences:
    - at: real > homeless > changes > home
      reason: Salt creates the folder without a word.
      pinch: /home/homeless
    - at: real > lodger > warnings
      reason: Salt does not say that the folder is still there.
      matches: /home/locked not owned by lodger

functions:
  watch: [/etc/passwd, /etc/group, /etc/shadow]
  mask: ['(?<=:)2\d{4}(?=:)']
  states:
    calls.sls: |
      answers: {{ [
        salt.group.add('crew', 3000), salt.user.add('one', uid=3100, groups=['crew'], fullname='One'),
        salt.user.info('one'), salt.user.info('unknown'), salt.group.info('crew'), salt.group.info('unknown'),
        salt.user.list_users(), salt.user.list_groups('one'), salt.user.primary_group('one'),
        salt.user.getent()[0], salt.group.getent()[0],
        salt.user.chshell('one', '/bin/dash'), salt.user.chuid('one', 3101), salt.user.chgid('one', 3000),
        salt.user.chhome('one', '/srv/one'), salt.user.chgroups('one', 'adm', True), salt.user.chfullname('one', 'Uno'),
        salt.user.chroomnumber('one', 7), salt.user.rename('one', 'two'), salt.group.adduser('crew', 'root'),
        salt.group.deluser('crew', 'root'), salt.group.members('crew', 'two,bin'), salt.group.chgid('crew', 3001),
        salt.shadow.set_password('two', '$6$a$b'), salt.shadow.set_maxdays('two', 9), salt.shadow.set_date('two', 5),
        salt.shadow.lock_password('two'), salt.shadow.info('two'), salt.shadow.info('unknown'),
        salt.shadow.gen_password('secret', 'salt'), salt.shadow.gen_password('secret', 'salt', 'sha256'),
        salt.user.add('three'), salt.user.delete('three', True), salt.group.add('gone'), salt.group.delete('gone'),
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
  differences:
    - at: call 1 > return > answers > 18
      reason: Salt renames the user and reports failure.
      pinch: true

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
    - at: '* > deleted-file > warnings'
      reason: Salt does not say that it removed nothing.
      matches: No key was removed
    - at: [dry > exit, dry > not-base64! > result, dry > not-base64! > comment]
      reason: The dry run finds what the real run will refuse.
      matches: ^(2|False|Invalid public ssh key.*)$
    - at: '* > managed > name'
      reason: Salt loses the state's name.
      pinch: managed
