"""Trees ask `'postgres.user_create' in salt` to learn whether a server's program is installed."""

PROGRAMS = {
    "postgres.user_create": "psql",
    "mysql.query": "mariadb",
    "apache.modules": "apache2ctl",
    "nginx.configtest": "nginx",
    "npm.list": "npm",
    "rabbitmq.list_users": "rabbitmqctl",
    "webutil.verify": "htpasswd",
}


def test_a_module_is_in_salt_only_where_its_program_is(systemd_root, systemd_minion):
    each = "[{{ name in salt }}, {{ salt.get(name) is not none }}],"
    asking = systemd_minion.state("asking.sls", f"[{{% for name in {list(PROGRAMS)} %}}{each}{{% endfor %}}]")
    assert systemd_minion.call("slsutil.renderer", asking) == [[False, False]] * len(PROGRAMS)
    for program in PROGRAMS.values():
        systemd_root.write(f"/usr/bin/{program}", "#!/bin/sh\n", 0o755)
    assert systemd_minion.call("slsutil.renderer", asking) == [[True, True]] * len(PROGRAMS)
