#!/bin/sh
# mount.sh MOUNTPOINT [QUIRK...]: mount quirkfs over a folder, keeping what the folder holds. For throwaway roots.
# The store is /run/quirkfs/NAME, after the mount point's last name.
set -eu
mountpoint=$1
shift
store=/run/quirkfs/$(basename "$mountpoint")
mkdir -p "$mountpoint" "$store/quirks"
cp -a "$mountpoint" "$store/data"
for quirk; do
    : >"$store/quirks/$quirk"
done

if [ -e "$store/quirks/pmxcfs" ]; then
    node=nodes/testhost
    cd "$store/data"
    mkdir -p priv $node/priv
    ln -s $node local
    for kind in lxc qemu-server; do
        mkdir -p $kind
        mv $kind $node/$kind
        ln -s $node/$kind $kind
    done
fi
exec "$PINCH_BUILD/tests/fuse/quirkfs" "$store" "$mountpoint"
