# shellcheck shell=bash
# Installs what is missing, and nothing when all is there. Sourced by ./dev.

# Each reference release, after the one whose dependencies it is installed over: its own do not resolve.
declare -A salt_releases=([3008]="3008.4 3008.6" [3007]="3007.15 3007.17" [3006]="3006.28 3006.30")
cache=${PINCH_CACHE:-$HOME/.cache/pinch}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

need_packages() {
    local package missing=()
    local -A installed=()
    while read -r _ package; do
        installed[$package]=yes
    done < <(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | grep '^installed ')
    for package; do
        [ -n "${installed[$package]:-}" ] || missing+=("$package")
    done
    [ ${#missing[@]} != 0 ] || return 0
    say "Installing ${missing[*]}"
    # A third party's source that cannot be reached should not stop an install from Debian's.
    as_root apt-get -qq update || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
        install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# The packages under the headings of tools/packages.txt that match a pattern.
need_listed_packages() {
    local packages
    mapfile -t packages < <(awk -v wanted="^# ($1)" '/^# [A-Z]/ { on = $0 ~ wanted } on && /^[a-z0-9]/' tools/packages.txt)
    need_packages "${packages[@]}"
}

has_python_package() {
    [ -n "$(find "$1"/lib/python*/site-packages -maxdepth 1 -iname "${2//-/_}-$3.dist-info" 2>/dev/null)" ]
}

need_tools() {
    local requirement requirements
    mapfile -t requirements <tools/requirements.txt
    for requirement in "${requirements[@]}"; do
        has_python_package "$cache/tools" "${requirement%==*}" "${requirement#*==}" && continue
        say "Installing the Python tools into $cache/tools"
        python3 -m venv "$cache/tools"
        "$cache/tools/bin/pip" -q install -r tools/requirements.txt
        return
    done
}

need_salt() {
    local venv=$cache/salt-$1 base version
    read -r base version <<<"${salt_releases[$1]}"
    has_python_package "$venv" salt "$version" && return
    say "Installing Salt $version into $venv"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" -q install "salt==$base"
    "$venv/bin/pip" -q install --no-deps "salt==$version"
}

need_debian_image() {
    PYTHONPATH=tests python3 -c 'import support.root; support.root.debian_image()'
}

need_everything() {
    local release jobs=() job
    need_listed_packages 'Building|The mock master|Tests only'
    for release in "${!salt_releases[@]}"; do
        need_salt "$release" &
        jobs+=($!)
    done
    if [ "$(id -u)" = 0 ]; then
        need_debian_image &
        jobs+=($!)
    fi
    need_tools
    for job in "${jobs[@]}"; do
        wait "$job"
    done
}
