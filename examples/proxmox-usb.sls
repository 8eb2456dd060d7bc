# Passes a USB serial stick, such as a Zigbee coordinator, through to a container. Run it on the Proxmox host:
#   pinch apply --dry-run --pillar container=101 --pillar device=ttyACM0 proxmox-usb.sls
{% set container = pillar['container'] %}
{% set device = pillar.get('device', 'ttyACM0') %}
{% set major = 188 if device.startswith('ttyUSB') else 166 %}
{% set config = '/etc/pve/lxc/' ~ container ~ '.conf' %}

# Creating the file would register a new guest.
container-exists:
  file.exists:
    - name: {{ config }}

# Snapshots follow the live settings as [sections], so the lines go at the top of the file, never at its end.
{% for key, value in [
  ('lxc.mount.entry', '/dev/' ~ device ~ ' dev/' ~ device ~ ' none bind,optional,create=file'),
  ('lxc.cgroup2.devices.allow', 'c ' ~ major ~ ':* rwm'),
] %}
{{ key }}:
  file.prepend:
    - name: {{ config }}
    - text: "{{ key }}: {{ value }}"
    - require:
      - file: container-exists
    - onchanges_in:
      - cmd: restart-container
{% endfor %}

# Root in an unprivileged container is an ordinary user of the host.
/etc/udev/rules.d/70-container-{{ container }}.rules:
  file.managed:
    - contents: KERNEL=="{{ device }}", OWNER="100000", GROUP="100020", MODE="0660"
    - makedirs: true

reload-udev:
  cmd.run:
    - name: udevadm control --reload && udevadm trigger --subsystem-match=tty
    - onchanges:
      - file: /etc/udev/rules.d/70-container-{{ container }}.rules

restart-container:
  cmd.run:
    - name: pct reboot {{ container }}
    - onlyif: pct status {{ container }} | grep -q running
    - require:
      - cmd: reload-udev
