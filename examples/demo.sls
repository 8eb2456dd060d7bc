# Passes a USB serial stick through to a Proxmox container, in a stand-in for /etc/pve:
#   pinch apply --pillar folder="$PWD" demo.sls
{% set folder = pillar['folder'] %}

usb-passthrough:
  file.append:
    - name: {{ folder }}/lxc/101.conf
    - makedirs: true
    - text:
      - "lxc.cgroup2.devices.allow: c 166:* rwm"
      - "lxc.mount.entry: /dev/ttyACM0 dev/ttyACM0 none bind,optional,create=file"

note-the-restart:
  cmd.run:
    - name: echo "container 101 needs a restart" | tee restart.txt
    - cwd: {{ folder }}
    - creates: {{ folder }}/restart.txt
    - require:
      - file: usb-passthrough
