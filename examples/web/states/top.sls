# A small web host, for Debian or Ubuntu:
#   pinch apply --dry-run --pillar-root web/pillar web/states
base:
  '*':
    - web
