switches-passwords-and-questions:
  systemd: true
  packages: [apache2, nginx]
  oracle: 3006
  files:
    users: "old:{SHA}qUqP5cyxm6YcTAhz05Hph5gvu9M=\nann:{SHA}qUqP5cyxm6YcTAhz05Hph5gvu9M=\nkept:x\n"
    /etc/apache2/sites-available/shop.conf: |
      <VirtualHost *:81>
      ServerName a.test
      </VirtualHost>
      <VirtualHost *:81>
      ServerName b.test
      </VirtualHost>
  sls: |
    proxy_http: apache_module.enabled
    alias: apache_module.enabled
    status: apache_module.disabled
    ldap: apache_module.disabled
    shop: apache_site.enabled
    000-default.conf: apache_site.disabled
    charset: apache_conf.enabled
    security: apache_conf.disabled
    bob: {webutil.user_exists: [password: opensesame, htpasswd_file: /scratch/users, options: s]}
    ann: {webutil.user_exists: [password: another one, htpasswd_file: /scratch/users, options: s, update: true]}
    kept: {webutil.user_exists: [password: unused, htpasswd_file: /scratch/users]}
    old: {webutil.user_absent: [htpasswd_file: /scratch/users]}
  states:
    functions.sls: |
      functions:
        test.show_notification:
          - text: {{ [
              salt.apache.a2enmod("rewrite"), salt.apache.check_mod_enabled("rewrite"), salt.apache.a2dismod("rewrite"),
              salt.apache.a2ensite("000-default"), salt.apache.a2dissite("000-default"),
              salt.apache.check_site_enabled("default"),
              salt.apache.a2enconf("security"), salt.apache.a2disconf("charset"), salt.apache.check_conf_enabled("charset"),
              salt.apache.version(), salt.apache.modules(), salt.apache.servermods(), salt.apache.vhosts(),
              salt.apache.fullversion().server_mpm, salt.apache.fullversion().compiled_with,
              salt.apache.directives()["Listen (core.c)"] | default(none), salt.apache.directives()["Alias (mod_alias.c)"],
              salt.apache.signal("configtest"),
              salt.nginx.version(), salt.nginx.configtest(), salt.nginx.build_info().info,
              salt.nginx.build_info()["build arguments"][-1],
              salt.webutil.useradd("/scratch/new", "cy", "opensesame", "s").stderr,
              salt.webutil.verify("/scratch/new", "cy", "opensesame"), salt.webutil.verify("/scratch/new", "cy", "wrong"),
              salt.webutil.userdel("/scratch/users", "kept"),
            ] | json | json }}
      nothing: apache_module.enabled
  setup: echo 'ServerName localhost' >>/etc/apache2/apache2.conf
  inspect: find /etc/apache2/*-enabled /var/lib/apache2 ! -type d | sort
  apply: state.apply main
  calls:
    - state.apply functions
