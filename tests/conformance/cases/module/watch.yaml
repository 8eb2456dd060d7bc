watch:
  unforeseen: [reacts]
  sls: |
    /scratch/file:
      file.managed:
        - contents: text
    reacts:
      module.watch:
        - test.echo: [seen]
        - watch: [/scratch/file]
    waits:
      module.watch:
        - test.echo: [unseen]
  differences:
    - at: [dry > reacts > name, real > reacts > name]
      reason: Salt lists its own internal arguments among the functions.
      pinch: [test.echo]
