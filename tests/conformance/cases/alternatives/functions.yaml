functions:
  oracle: 3006
  setup: |
    update-alternatives --install /scratch/tool tool /bin/true 20
    update-alternatives --install /scratch/tool tool /bin/false 10
  inspect: update-alternatives --query tool
  states:
    calls.sls: |
      answers: {{ [
        salt.alternatives.display('tool'), salt.alternatives.show_current('tool'), salt.alternatives.show_current('none'),
        salt.alternatives.check_exists('tool', '/bin/false'), salt.alternatives.check_exists('tool', '/bin/cat'),
        salt.alternatives.check_installed('tool', '/bin/true'), salt.alternatives.check_installed('tool', '/bin/false'),
        salt.alternatives.set('tool', '/bin/false'), salt.alternatives.show_current('tool'),
        salt.alternatives.auto('tool'), salt.alternatives.remove('tool', '/bin/false'),
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
