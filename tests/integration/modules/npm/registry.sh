#!/bin/sh
# Serves a few packages on the loopback of a throwaway Debian, as the only registry of its npm.
set -eu
url=http://127.0.0.1:4873
mkdir -p /srv/registry /tmp/package
for name in plain pinned ranged gone; do
    versions=
    for version in 1.0.0 2.0.0; do
        facts="\"name\": \"$name\", \"version\": \"$version\""
        echo "{$facts}" >/tmp/package/package.json
        tar -C /tmp -czf "/srv/registry/$name-$version.tgz" package
        versions="$versions${versions:+, }\"$version\": {$facts, \"dist\": {\"tarball\": \"$url/$name-$version.tgz\"}}"
    done
    echo "{\"name\": \"$name\", \"dist-tags\": {\"latest\": \"2.0.0\"}, \"versions\": {$versions}}" >"/srv/registry/$name"
done
printf 'registry=%s\naudit=false\nupdate-notifier=false\n' "$url" >/etc/npmrc
systemd-run -q python3 -m http.server -b 127.0.0.1 -d /srv/registry 4873
until python3 -c "import socket; socket.create_connection(('127.0.0.1', 4873))" 2>/dev/null; do sleep 0.1; done
