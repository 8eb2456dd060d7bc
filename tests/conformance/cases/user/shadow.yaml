shadow-and-comment-fields:
  setup: |
    useradd -u 3100 -p '!$6$a$b' one
    useradd -u 3101 -p '$6$a$b' two
  watch: [/etc/passwd, /etc/shadow]
  mask: ['(?<=:)2\d{4}(?=:)']
  states:
    calls.sls: |
      answers: {{ [
        salt.shadow.unlock_password('one'), salt.shadow.del_password('two'), salt.shadow.set_expire('one', 30000),
        salt.shadow.set_inactdays('one', 3), salt.shadow.set_mindays('one', 4), salt.shadow.set_warndays('one', 5),
        salt.shadow.list_users(), salt.user.chhomephone('one', '11'), salt.user.chworkphone('one', '22'),
        salt.user.chother('one', 'more'), salt.user.info('one'),
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
