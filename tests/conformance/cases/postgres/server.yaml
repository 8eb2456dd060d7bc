.server: &server
  systemd: true
  packages: [postgresql]
  setup: |
    cd /
    for try in $(seq 600); do pg_isready -q && break; sleep 0.2; done
    install -d -o postgres /srv/fast /srv/old /srv/tuned
    runuser -u postgres -- psql -q -v ON_ERROR_STOP=1 <<'END'
    CREATE ROLE changed LOGIN; CREATE ROLE gone; CREATE ROLE gone_group; CREATE ROLE staff; CREATE ROLE reader;
    CREATE DATABASE old; CREATE DATABASE moved;
    CREATE TABLESPACE old LOCATION '/srv/old';
    CREATE TABLESPACE tuned LOCATION '/srv/tuned';
    CREATE SCHEMA old; CREATE SCHEMA tools;
    CREATE EXTENSION citext VERSION '1.4'; CREATE EXTENSION ltree;
    CREATE TABLE items (id serial); GRANT INSERT ON items TO reader;
    END
  inspect: |
    cd /
    runuser -u postgres -- pg_dumpall --schema-only --no-role-passwords | grep -v '^--\|^$\|restrict '
    pg_lsclusters

make:
  <<: *server
  sls: |
    web:
      postgres_user.present:
        - password: first secret
        - encrypted: scram-sha-256
        - createdb: true
        - groups: staff
    changed: {postgres_user.present: [createroles: true, groups: [staff], valid_until: '2040-01-02']}
    team: postgres_group.present
    fast: {postgres_tablespace.present: [directory: /srv/fast, owner: staff, options: {seq_page_cost: 1.5}]}
    shop: {postgres_database.present: [owner: staff, encoding: UTF8, template: template0, lc_collate: C, lc_ctype: C]}
    moved: {postgres_database.present: [owner: staff]}
    sales: {postgres_schema.present: [dbname: postgres, owner: staff]}
    hstore: {postgres_extension.present: [schema: tools]}
    plpgsql: {postgres_language.present: [maintenance_db: postgres]}
    reader: {postgres_privileges.present: [object_name: items, object_type: table, privileges: [SELECT, UPDATE]]}
    gone: postgres_user.absent

change-and-remove:
  <<: *server
  soak: true
  sls: |
    gone_group: postgres_group.absent
    database: {postgres_database.absent: [name: old]}
    tablespace: {postgres_tablespace.absent: [name: old]}
    tuned: {postgres_tablespace.present: [directory: /srv/tuned]}
    schema: {postgres_schema.absent: [name: old, dbname: postgres]}
    citext: {postgres_extension.present: [schema: tools]}
    ltree: postgres_extension.absent
    plperl: {postgres_language.absent: [maintenance_db: postgres]}
    reader: {postgres_privileges.absent: [object_name: items, object_type: table, privileges: [INSERT]]}
    member: {postgres_privileges.present: [name: reader, object_name: staff, object_type: group]}
    moved: {postgres_database.present: [encoding: LATIN2]}
    /var/lib/postgresql/own: {postgres_initdb.present: [password: first secret]}
  config:
    postgres.bins_dir: /usr/lib/postgresql/15/bin

functions:
  <<: *server
  soak: true
  sls: |
    {%- set answers = [
      salt.postgres.version(), salt.postgres.db_list(), salt.postgres.tablespace_list(),
      salt.postgres.schema_list('postgres'), salt.postgres.schema_get('postgres', 'none'),
      salt.postgres.language_list('postgres'), salt.postgres.installed_extensions(),
      salt.postgres.get_available_extension('hstore'), salt.postgres.role_get('changed').keys() | sort,
      salt.postgres.privileges_list('items', 'table'), salt.postgres.privileges_list('tools', 'schema'),
      salt.postgres.has_privileges('reader', 'items', 'table', 'insert'),
      salt.postgres.psql_query("select 1 as a, null as b, true as c, E'x,\"y\\nz' as d, array[1,2] as e;"),
      salt.postgres.user_create('changed'), salt.postgres.user_update('nobody'), salt.postgres.user_remove('nobody'),
      salt.postgres.db_exists('old'), salt.postgres.user_exists('nobody'),
    ] %}
    answers:
      test.configurable_test_state:
        - changes: false
        - comment: {{ answers | json | json }}
  runs: [real]

clusters:
  <<: *server
  soak: true
  oracle: 3006
  sls: |
    second: {postgres_cluster.present: [version: "15", port: 5440]}
    third: {postgres_cluster.absent: [version: "15"]}
  apply: state.apply main
  calls:
    - postgres.cluster_list verbose=true
