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

alternatives:
  oracle: 3006
  setup: |
    for name in chosen dropped automatic; do
        update-alternatives --install /scratch/$name $name /bin/true 20
        update-alternatives --install /scratch/$name $name /bin/false 10
    done
    update-alternatives --set automatic /bin/false
  inspect: update-alternatives --get-selections | grep -E '^(new|chosen|dropped|automatic) '
  sls: |
    new:
      alternatives.install:
        - link: /scratch/new
        - path: /bin/true
        - priority: 30
    chosen:
      alternatives.set:
        - path: /bin/false
    dropped:
      alternatives.remove:
        - path: /bin/true
    automatic:
      alternatives.auto
  runs: [dry, real, second]
  calls:
    - state.single alternatives.set chosen path=/bin/cat

# Modules and the power switch belong to the whole machine, so scripts stand in for the real tools.
kernel-modules-and-reboot:
  files:
    loaded: "present 100 0\nsurplus 100 0\n"
    /usr/local/sbin/lsmod: {text: "#!/bin/sh\necho Module Size Used by\ncat /scratch/loaded\n", mode: "0755"}
    /usr/local/sbin/modprobe: {text: "#!/bin/sh\nfor m; do :; done\ngrep -q ^$m /scratch/loaded || echo $m 100 0 >>/scratch/loaded\n", mode: "0755"}
    /usr/local/sbin/rmmod: {text: "#!/bin/sh\nfor m; do :; done\nsed -i /^$m/d /scratch/loaded\n", mode: "0755"}
    /usr/local/sbin/shutdown: {text: "#!/bin/sh\necho shutdown $*\n", mode: "0755"}
    /etc/modules-load.d/salt_managed.conf: "surplus\n"
  config:
    grains: {systemd: {version: "252"}}
  setup: |
    mkdir -p /lib/modules/$(uname -r)
    cd /lib/modules/$(uname -r)
    touch present.ko surplus.ko wanted.ko
  watch: [/etc/modules-load.d/salt_managed.conf]
  sls: |
    wanted:
      kmod.present:
        - persist: True
    present:
      kmod.present
    surplus:
      kmod.absent:
        - persist: True
  runs: [dry, real, second]
  calls:
    - system.reboot 5
