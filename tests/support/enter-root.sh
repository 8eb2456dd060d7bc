#!/bin/sh
# PID 1 of a throwaway root, started by root.py in fresh namespaces.
# usage: enter-root.sh LOWER STAGE INIT DROPPED_CAPABILITIES [MODE SOURCE TARGET]...
set -eu
lower=$1 stage=$2 init=$3 dropped=$4
shift 4

mount -t tmpfs none "$stage"
cd "$stage"
mkdir upper work root
mount -t overlay -o "lowerdir=$lower,upperdir=upper,workdir=work,redirect_dir=on" overlay root
cd root

# Whatever Salt this host has stays out of sight.
rm -rf etc/salt srv/salt srv/pillar var/cache/salt var/log/salt
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
[ ! -e proc/sysrq-trigger ] || mount --bind -o ro proc/sysrq-trigger proc/sysrq-trigger
mount -t sysfs -o ro sysfs sys
mount -t tmpfs none tmp
mount -t tmpfs -o mode=755 none run
mount -t tmpfs -o mode=755 none dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/fd /dev/stdin /dev/stdout /dev/stderr dev/
chmod 666 dev/null dev/zero dev/full dev/random dev/urandom dev/tty
mknod -m 666 dev/fuse c 10 229
mkdir -m 1777 dev/shm dev/pts run/lock
mount -t devpts -o newinstance,ptmxmode=666 none dev/pts
ln -s pts/ptmx dev/ptmx

if [ -z "${SHARE_NETWORK:-}" ]; then
    ip link set lo up
    # These settings belong to the new network namespace, so a test may change them.
    mount --bind /proc/sys/net proc/sys/net
    printf '127.0.0.1 localhost\n127.0.1.1 testhost\n' >etc/hosts
else
    cp --remove-destination /etc/hosts /etc/resolv.conf etc/
    echo '127.0.1.1 testhost' >>etc/hosts
fi
echo testhost >etc/hostname
hostname testhost

while [ $# -gt 0 ]; do
    mount --bind --mkdir -o "$1" "$2" ".$3"
    shift 3
done

[ "$init" != systemd ] || mount -t cgroup2 none sys/fs/cgroup
pivot_root . mnt
umount -l /mnt
cd /

if [ -d /opt/host-libraries ]; then
    echo /opt/host-libraries >/etc/ld.so.conf.d/zz-host.conf
    ldconfig -X
fi

echo ready
exec </dev/null >/dev/null 2>&1
if [ "$init" = systemd ]; then
    exec setpriv --bounding-set "$dropped" env -i container=other /lib/systemd/systemd
fi
# A waiting shell reaps the orphans that PID 1 inherits.
while :; do
    sleep infinity &
    wait || true
done
