systemd:
  systemd: true
  setup: |
    cd /etc/systemd/system
    for name in stopped started surplus boots idle watched reloaded hidden shown edited unveiled passing tpl@; do
        printf '[Service]\nExecStart=/bin/sleep infinity\nExecReload=/bin/touch /scratch/reloaded\n' >$name.service
        printf 'ExecStartPre=/bin/sh -c "echo start >>/scratch/%%N"\n[Install]\nWantedBy=multi-user.target\n' >>$name.service
    done
    printf '[Service]\nType=oneshot\nExecStart=/bin/false\n' >broken.service
    mv hidden.service shown.service unveiled.service /lib/systemd/system
    systemctl daemon-reload
    systemctl start started surplus watched reloaded edited
    systemctl enable surplus idle
    systemctl enable --runtime passing
    systemctl mask shown unveiled
  inspect: |
    for name in stopped started surplus boots idle watched hidden shown fresh tpl@one; do
        echo $name $(systemctl is-active $name) $(systemctl is-enabled $name)
    done
    systemctl show -P Description edited
  sls: |
    stopped:
      service.running:
        - enable: True
    started:
      service.running:
        - enable: True
    surplus:
      service.dead:
        - enable: False
    boots:
      service.enabled
    idle:
      service.disabled
    tpl@one:
      service.running:
        - enable: True
    trigger:
      cmd.run:
        - name: |
            touch /scratch/triggered
            sed s/sleep.infinity/sleep\ 9999/ /etc/systemd/system/idle.service >/etc/systemd/system/fresh.service
            mkdir /etc/systemd/system/edited.service.d
            printf '[Unit]\nDescription=changed\n' >/etc/systemd/system/edited.service.d/more.conf
        - creates: /scratch/triggered
    edited:
      service.running:
        - watch: [trigger]
    fresh:
      service.running
    watched:
      service.running:
        - watch: [trigger]
    reloaded:
      service.running:
        - reload: True
        - watch: [trigger]
    hidden:
      service.masked
    unveiled:
      service.running:
        - unmask: True
    passing:
      service.disabled
    direct:
      service.mod_watch:
        - name: watched
        - sfun: running
    shown:
      service.unmasked
    broken:
      service.running
    unknown:
      service.running
    unknown-and-dead:
      service.dead:
        - name: unknown
    unknown-and-disabled:
      service.disabled:
        - name: unknown
  differences:
    - at: dry > unknown-and-dead > result
      reason: The real run has nothing to do.
      pinch: true
    - at: real > passing > changes > passing
      reason: Salt leaves a unit that is enabled in /run as it is.
      pinch: true
    - at: second > passing > comment
      reason: Salt reports on every run that it has disabled the unit.
      matches: is already disabled
  rewrites: [watched]
  runs: [dry, real, second]
  states:
    calls.sls: |
      answers: {{ [
        salt.service.available('started'), salt.service.missing('unknown'), salt.service.status('started'),
        salt.service.status('st*ed'), salt.service.enabled('boots'), salt.service.disabled('boots'),
        salt.service.stop('started'), salt.service.status('started'), salt.service.start('started'),
        salt.service.restart('started'), salt.service.reload('started'), salt.service.force_reload('started', False),
        salt.service.disable('boots'), salt.service.enable('idle'), salt.service.masked('hidden'),
        salt.service.unmask('hidden'), salt.service.mask('hidden', runtime=True), salt.service.systemctl_reload(),
        salt.service.get_all(), salt.service.get_enabled(), salt.service.get_static(),
        salt.service.get_disabled() | reject('eq', 'passing') | list,
        'started' in salt.service.get_running(), salt.service.show('started').ExecStart.path, salt.service.offline(),
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls

init-scripts:
  setup: |
    rm -f /bin/systemctl /usr/bin/systemctl
    for name in stopped started watched; do
        cat >/etc/init.d/$name <<END
    #!/bin/sh
    ### BEGIN INIT INFO
    # Provides: $name
    # Default-Start: 2 3 4 5
    # Default-Stop: 0 1 6
    ### END INIT INFO
    case \$1 in
        status) test -e /run/$name; exit ;;
        stop) rm -f /run/$name ;;
        *) touch /run/$name ;;
    esac
    echo \$1 >>/scratch/$name
    END
        chmod +x /etc/init.d/$name
    done
    touch /run/started /run/watched
    update-rc.d started defaults
    printf '#!/bin/sh\necho N 2\n' >/usr/local/sbin/runlevel
    chmod +x /usr/local/sbin/runlevel
  inspect: ls /etc/rc2.d
  sls: |
    stopped:
      service.running
    started:
      service.dead:
        - enable: False
    watched:
      service.running:
        - reload: True
        - watch: [stopped]
    unknown:
      service.running
  unforeseen: [watched]
