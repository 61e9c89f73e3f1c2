-- Each login that can get at this database, and the most that it can do there. It follows a `WITH` that names `host` and
-- `levels`. A login counts as every role that it can become.
logins AS (
    SELECT oid, rolname, rolreplication,
        rolconnlimit = 0 AND NOT (rolsuper OR rolreplication) OR coalesce(rolvaliduntil <= now(), false) AS has_ended
    FROM pg_roles WHERE rolcanlogin
),
held AS (SELECT l.oid AS login, r.oid AS role FROM logins l JOIN pg_roles r ON pg_has_role(l.oid, r.oid, 'MEMBER')),
tables AS (
    SELECT c.oid, relowner FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)'
),
-- These can get in whatever the database's grants say. Before version 16, CREATEROLE can make its holder a member of any role.
administrators AS (
    SELECT oid FROM pg_roles, host
    WHERE rolsuper OR rolname = current_user OR rolname = default_role AND prefix IS NOT NULL
        OR rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program')
        OR rolcreaterole AND current_setting('server_version_num')::int < 160000
),
admitted AS (
    SELECT * FROM logins WHERE rolreplication OR has_database_privilege(oid, current_database(), 'CONNECT')
        OR oid IN (SELECT login FROM held WHERE role IN (TABLE administrators))
),
-- The numbers are those of `Rank`.
ranks AS (
    SELECT oid, CASE
        WHEN oid IN (TABLE administrators) THEN 4
        WHEN rolname = owners OR oid IN (SELECT relowner FROM tables)
            OR oid = (SELECT datdba FROM pg_database WHERE datname = current_database()) THEN 3
        WHEN rolname = writers OR EXISTS (
            SELECT FROM tables t WHERE has_table_privilege(r.oid, t.oid, 'DELETE, TRUNCATE')
                OR has_any_column_privilege(r.oid, t.oid, 'INSERT, UPDATE')
        ) THEN 2
        WHEN rolname = readers OR rolreplication
            OR EXISTS (SELECT FROM tables t WHERE has_any_column_privilege(r.oid, t.oid, 'SELECT')) THEN 1
        ELSE 0
    END AS rank
    FROM pg_roles r, levels WHERE oid IN (SELECT role FROM held WHERE login IN (SELECT oid FROM admitted))
)
SELECT rolname, '', max(rank), has_ended::int
FROM admitted JOIN held ON login = admitted.oid JOIN ranks ON ranks.oid = role
GROUP BY rolname, has_ended
