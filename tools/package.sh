#!/bin/sh
# Builds packages from a tarball of make dist. usage: package.sh TARBALL FOLDER [deb|rpm]...
set -eu
tarball=$(realpath "$1")
mkdir -p "$2"
folder=$(realpath "$2")
shift 2
[ $# != 0 ] || set -- deb rpm
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

deb() {
    tar -xf "$tarball" -C "$work"
    cd "$work"/pinch-*/
    cp -R packaging/debian .
    dpkg-buildpackage --build=binary --no-sign
    mv ../*.deb "$folder"
}

rpm() {
    # Debian's rpm does not know what dpkg has installed. configure checks the same list.
    rpmbuild -ta --nodeps --define "_topdir $work/rpm" "$tarball"
    find "$work/rpm" -name '*.rpm' -exec mv -t "$folder" {} +
}

for kind; do
    case $kind in
    deb) (deb) ;;
    rpm) (rpm) ;;
    *) echo "no such kind of package: $kind (choose deb or rpm)" >&2 && exit 2 ;;
    esac
done
ls "$folder"/pinch*
