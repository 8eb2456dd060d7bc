timezone-locale-and-debconf:
  setup: |
    rm -f /bin/timedatectl /usr/bin/timedatectl
    ln -sf /usr/share/zoneinfo/Etc/UTC /etc/localtime
    echo Etc/UTC >/etc/timezone
    printf '0.0 0 0.0\n0\nUTC\n' >/etc/adjtime
    printf '# de_DE ISO-8859-1\n# en_US.UTF-8 UTF-8\n' >/etc/locale.gen
    echo LANG=C >/etc/default/locale
    echo 'demo demo/kept string same' | debconf-set-selections
  watch: [/etc/localtime, /etc/timezone, /etc/locale.gen, /etc/default/locale]
  states:
    answers: "demo demo/file string from a file\n"
  unforeseen: [from-a-file]
  inspect: locale -a; debconf-show demo | sort
  sls: |
    Europe/Berlin:
      timezone.system
    de_DE ISO-8859-1:
      locale.present
    C.UTF-8:
      locale.system
    demo:
      debconf.set:
        - data:
            demo/kept: {type: string, value: same}
            demo/flag: {type: boolean, value: True}
            demo/text: {type: string, value: two words}
    from-a-file:
      debconf.set_file:
        - source: salt://answers

under-systemd:
  systemd: true
  files: {/etc/default/locale: "LANG=C\n"}
  watch: [/etc/timezone, /etc/default/locale]
  inspect: readlink -f /etc/localtime
  sls: |
    Asia/Tokyo:
      timezone.system
    C.UTF-8:
      locale.system
