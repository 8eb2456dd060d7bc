#!/bin/sh
# Installs packages over an image, and leaves what changed in LAYER. root.py runs it in fresh namespaces.
# usage: add-layer.sh IMAGE LAYER STAGE PACKAGE...
set -eu
image=$1 layer=$2 stage=$3
shift 3

mkdir "$stage/work" "$stage/root"
mount -t overlay -o "lowerdir=$image,upperdir=$layer,workdir=$stage/work" overlay "$stage/root"
cd "$stage/root"
mount -t proc proc proc
mount -t tmpfs -o mode=755 none run
mkdir -m 1777 run/lock
hostname testhost

# The network is this host's, so no server may start yet.
printf '#!/bin/sh\nexit 101\n' >usr/sbin/policy-rc.d
chmod 755 usr/sbin/policy-rc.d
cp --remove-destination /etc/hosts /etc/resolv.conf etc/
echo '127.0.1.1 testhost' >>etc/hosts

export DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8
chroot . apt-get -qq -o Acquire::Languages=none update
chroot . apt-get -qq -o Dpkg::Options::=--force-unsafe-io -o Dpkg::Use-Pty=0 install -y --no-install-recommends "$@"
chroot . apt-get clean
rm -r usr/sbin/policy-rc.d var/lib/apt/lists/*
