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
