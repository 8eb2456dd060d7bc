functions:
  setup: |
    printf '# de_DE ISO-8859-1\n# en_US.UTF-8 UTF-8\n' >/etc/locale.gen
    echo LANG=C >/etc/default/locale
  watch: [/etc/locale.gen, /etc/default/locale]
  states:
    calls.sls: |
      answers: {{ [
        salt.locale.gen_locale('de_DE ISO-8859-1'), salt.locale.list_avail(), salt.locale.set_locale('C.UTF-8'),
        salt.locale.get_locale(),
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
