#!/bin/sh
# Serves a few gems on the loopback of a throwaway Debian, as the only source of its RubyGems.
set -eu
mkdir -p /srv/gems/gems
cd /srv/gems/gems
ruby -rrubygems/package -e '%w[plain pinned ranged gone].product(%w[1.0 2.0]) do |name, version|
    Gem::Package.build(Gem::Specification.new(name, version) { |gem| gem.summary = name; gem.authors = [name] }, true)
end' >/dev/null
gem generate_index -q -d /srv/gems >/dev/null
ln -s . /srv/gems/mirror
ln -s . /srv/gems/old
printf ':sources:\n- http://127.0.0.1:8808/\n- http://127.0.0.1:8808/old/\n' >/root/.gemrc
systemd-run -q python3 -m http.server -b 127.0.0.1 -d /srv/gems 8808
until python3 -c "import socket; socket.create_connection(('127.0.0.1', 8808))" 2>/dev/null; do sleep 0.1; done
