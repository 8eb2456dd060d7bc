.server: &server
  oracle: 3006
  systemd: true
  packages: [mariadb-server]
  config: {mysql.unix_socket: /run/mysqld/mysqld.sock}
  mask: ["'query time': \\{[^}]*\\}"]
  setup: |
    mariadb <<'SQL'
    CREATE DATABASE old; CREATE DATABASE latin CHARACTER SET latin1; CREATE DATABASE shop;
    CREATE TABLE shop.item (id INT, label TEXT); INSERT INTO shop.item VALUES (1, 'a<b'), (2, NULL);
    CREATE USER gone@localhost; CREATE USER kept@localhost IDENTIFIED BY 'first-secret';
    GRANT SELECT, DELETE ON shop.* TO kept@localhost;
    SQL
  inspect: |
    mariadb -N -e 'SELECT * FROM information_schema.SCHEMATA ORDER BY 2; SELECT * FROM shop.item;
      SELECT User, Host, plugin, authentication_string, ssl_type FROM mysql.user ORDER BY 1, 2;
      SELECT * FROM information_schema.USER_PRIVILEGES ORDER BY 1, 3; SELECT * FROM mysql.db ORDER BY 2, 3;
      SELECT Db, User, Table_name, Table_priv, Column_priv FROM mysql.tables_priv ORDER BY 1, 2, 3'

databases-users-and-grants:
  <<: *server
  sls: |
    web_app: {mysql_database.present: [character_set: utf8mb4, collate: utf8mb4_bin]}
    latin: {mysql_database.present: [character_set: utf8mb4, collate: utf8mb4_unicode_ci]}
    old: {mysql_database.absent: []}
    frank: {mysql_user.present: [password: frank-secret]}
    bob: {mysql_user.present: [host: '%', password_hash: '*6C8989366EAF75BB670AD8EA7A7FC1176A95CEF4']}
    alice: {mysql_user.present: [unix_socket: true, allow_passwordless: true]}
    open: {mysql_user.present: [allow_passwordless: true]}
    kept: {mysql_user.present: [password: second-secret]}
    no-password: {mysql_user.present: []}
    gone: {mysql_user.absent: []}
    all: {mysql_grants.present: [grant: all privileges, database: web_app.*, user: frank, grant_option: true]}
    table: {mysql_grants.present: [grant: 'select,insert', database: shop.item, user: bob, host: '%']}
    global: {mysql_grants.present: [grant: replication client, database: '*.*', user: alice, ssl_option: [SSL: true]]}
    pattern: {mysql_grants.present: [grant: select, database: '`web\_%%`.*', user: open, escape: false]}
    revoked: {mysql_grants.absent: [grant: delete, database: shop.*, user: kept]}
    once:
      mysql_query.run:
        - database: shop
        - query: SELECT id, label FROM item WHERE id = 1
        - output: /scratch/result
        - overwrite: false

functions:
  <<: *server
  sls: |
    {% set query = salt['mysql.query']('shop', 'SELECT id, label FROM item') %}
    answers:
      test.configurable_test_state:
        - changes: false
        - comment: {{ [
            query['columns'], query['results'], query['rows returned'],
            salt['mysql.query']('shop', "UPDATE item SET label = '100%%'")['rows affected'],
            salt['mysql.version'](), salt['mysql.db_list'](), salt['mysql.user_list'](),
            salt['mysql.db_exists']('shop'), salt['mysql.db_exists']('none'),
            salt['mysql.db_get']('latin'), salt['mysql.db_get']('none'),
            salt['mysql.db_tables']('shop'), salt['mysql.db_tables']('none'),
            salt['mysql.db_create']('new'), salt['mysql.db_create']('new'),
            salt['mysql.alter_db']('new', 'latin1', 'latin1_bin'),
            salt['mysql.db_remove']('old'), salt['mysql.db_remove']('old'),
            salt['mysql.user_exists']('kept'), salt['mysql.user_exists']('kept', password='wrong-secret'),
            salt['mysql.user_create']('new', password='new-secret'), salt['mysql.user_create']('new', password='new-secret'),
            salt['mysql.user_chpass']('kept', password='third-secret'),
            salt['mysql.verify_login']('kept', 'third-secret'), salt['mysql.verify_login']('kept', 'first-secret'),
            salt['mysql.user_remove']('gone'), salt['mysql.user_remove']('gone'),
            salt['mysql.grant_add']('update', 'shop.*', 'new'), salt['mysql.grant_revoke']('delete', 'shop.*', 'kept'),
            salt['mysql.grant_exists']('select', 'shop.*', 'kept'), salt['mysql.grant_exists']('delete', 'shop.*', 'kept'),
            salt['mysql.user_grants']('kept'), salt['mysql.user_grants']('gone'),
            salt['mysql.status']()['Slave_running'],
            salt['mysql.showvariables']() | selectattr('Variable_name', 'eq', 'sql_mode') | list,
            salt['mysql.showglobal']() | selectattr('Variable_name', 'eq', 'port') | list,
            salt['mysql.file_query']('shop', '/scratch/ids.sql')['results'],
          ] | json | json }}
  files:
    ids.sql: "-- the ids\nSELECT id FROM item;\nSELECT 3;\n"
  runs: [real]
