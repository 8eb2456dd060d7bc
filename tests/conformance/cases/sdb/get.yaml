env-and-yaml:
  config:
    shell: {driver: env}
    notes: {driver: yaml, files: [/scratch/a.yaml, /scratch/absent.yaml, /scratch/b.yaml], merge: {merge_lists: true}}
    colour: sdb://notes/shop:colour
  pillar: "from_pillar: {driver: env}"
  env: {SHOP: open}
  files:
    a.yaml: "shop: {colour: red, sizes: [1], floor: 2}\n"
    b.yaml: "shop: {colour: blue, sizes: [2]}\n"
  sls: |
    values:
      test.show_notification:
        - text: {{ [
            salt.sdb.get("sdb://shell/SHOP"), salt.sdb.get("sdb://shell/UNSET"), salt.sdb.get("sdb://from_pillar/SHOP"),
            salt.sdb.get("sdb://notes/shop"), salt.sdb.get("sdb://notes/shop:sizes:1"), salt.sdb.get("sdb://notes/none"),
            salt.sdb.get("plain"), salt.sdb.get(3), salt.sdb.get("sdb://unknown/a"), salt.sdb.get("sdb://shell"),
            salt.config.get("colour"),
          ] | json | json }}
  runs: [real]
