# shellcheck shell=bash
# Installs what is missing, and nothing when all is there. Sourced by ./dev.

declare -A salt_releases=([3008]=3008.6 [3007]=3007.17 [3006]=3006.30)
# What Salt expects of any Python. uv installs them in a fraction of the time that venv takes.
salt_companions=(pip==23.2.1 setuptools==65.5.0)
# What Salt's mysql module needs. Only 3006 has that module.
salt_mysql_companions=(pymysql==1.1.1 sqlparse==0.5.3)
uv_version=0.13.15
vault_version=2.0.1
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

# usage: pip_install VENV ARG...
pip_install() {
    if ! has_python_package "$cache/uv" uv "$uv_version"; then
        python3 -m venv "$cache/uv"
        "$cache/uv/bin/pip" -q install "uv==$uv_version"
    fi
    [ -x "$1/bin/python" ] || python3 -m venv --without-pip "$1"
    # One of Salt's dependencies is a generated parser, which takes gcc over a minute to optimise.
    CFLAGS=-O0 "$cache/uv/bin/uv" -q --system-certs --cache-dir "$cache/uv/cache" pip install --python "$@"
}

need_tools() {
    local requirement requirements
    mapfile -t requirements <tools/requirements.txt
    for requirement in "${requirements[@]}"; do
        has_python_package "$cache/tools" "${requirement%==*}" "${requirement#*==}" && continue
        say "Installing the Python tools into $cache/tools"
        pip_install "$cache/tools" -r tools/requirements.txt
        return
    done
}

need_salt() {
    local venv=$cache/salt-$1 version=${salt_releases[$1]}
    has_python_package "$venv" salt "$version" && return
    say "Installing Salt $version into $venv"
    pip_install "$venv" --overrides tools/salt-overrides.txt "salt==$version" "${salt_companions[@]}"
    # Throwaway roots see this folder read-only, so they could keep no bytecode of their own.
    "$venv/bin/python" -m compileall -q "$venv"/lib/python*/site-packages/salt
    "$venv/bin/salt-call" --version >/dev/null
}

need_salt_mysql() {
    local venv=$cache/salt-3006 requirement
    for requirement in "${salt_mysql_companions[@]}"; do
        has_python_package "$venv" "${requirement%==*}" "${requirement#*==}" || pip_install "$venv" "$requirement"
    done
}

# Debian has no Vault. Where it cannot be had, the tests that need its server skip.
need_vault() {
    [ ! -x "$cache/vault/bin/vault" ] && command -v micromamba >/dev/null || return 0
    say "Installing Vault $vault_version into $cache/vault"
    micromamba create -q -y -p "$cache/vault" -c conda-forge "vault=$vault_version" ||
        say "Vault could not be installed, so its tests will skip"
}

need_debian_image() {
    [ "$(id -u)" != 0 ] || python3 -c 'import support.root; support.root.debian_image()'
}

need_test_packages() {
    need_listed_packages 'Building|The mock master|Tests only'
}

# All that the tests need and the compiler does not.
need_peers() {
    local release image
    need_debian_image &
    image=$!
    need_tools
    need_vault
    for release in "${!salt_releases[@]}"; do
        need_salt "$release"
    done
    need_salt_mysql
    wait "$image"
}
