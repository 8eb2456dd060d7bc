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
