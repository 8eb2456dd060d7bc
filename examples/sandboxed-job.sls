# Runs a command that may write to one folder only, and has no network and no capabilities.
#   pinch apply sandboxed-job.sls
{% set folder = pillar.get('folder', '/var/backups/etc') %}

{{ folder }}:
  file.directory:
    - mode: "0700"
    - makedirs: true

archive-apt-settings:
  cmd.run:
    - name: tar -czf apt.tar.gz -C /etc apt
    - cwd: {{ folder }}
    - creates: {{ folder }}/apt.tar.gz
    - timeout: 60
    - sandbox:
        write: [{{ folder }}]
    - require:
      - file: {{ folder }}
