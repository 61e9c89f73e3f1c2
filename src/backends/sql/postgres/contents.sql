-- The shape of `Contents`. It follows a `WITH` that names `ours`.

-- The fixes come in this order: 1. the administrator takes the rights of owners that it must act for; 2. grants on schemas;
-- 3. grants on what is made later; 4. what is wrongly owned goes to the owners' group; 5. revokes; 6. revokes on
-- what is made later; 7. all other grants.

-- What each level has, beside what those below it have. The letters are those of `pg_default_acl`.
due(kind, letter, grantee, privilege) AS (
    SELECT kind, letter, r.oid, privilege FROM ours, LATERAL (VALUES
        ('SCHEMA', 'n', readers, 'USAGE'), ('TABLE', 'r', readers, 'SELECT'), ('SEQUENCE', 'S', readers, 'SELECT'),
        ('TABLE', 'r', writers, 'INSERT'), ('TABLE', 'r', writers, 'UPDATE'), ('TABLE', 'r', writers, 'DELETE'),
        ('SEQUENCE', 'S', writers, 'USAGE'), ('SEQUENCE', 'S', writers, 'UPDATE'), ('SCHEMA', 'n', owners, 'CREATE')
    ) levels(kind, letter, role, privilege) JOIN pg_roles r ON rolname = role
),
-- The administrator is a member of each group that it has made.
confined_users(oid) AS (
    SELECT member FROM pg_auth_members, ours
    WHERE pg_get_userbyid(roleid) = confined AND pg_get_userbyid(member) <> current_user
),
-- The roles that may have only the privileges in `due`.
limited(oid) AS (
    SELECT oid FROM confined_users
    UNION SELECT oid FROM pg_roles, ours WHERE rolname LIKE 'stowage:%' AND rolname NOT IN (owners, unconfined)
),
-- REASSIGN OWNED would also move a database that the role owns, so this waits until the database has a new owner.
wrong_owners(oid) AS (
    SELECT oid FROM limited u
    WHERE NOT EXISTS (SELECT FROM pg_database WHERE datdba = u.oid) AND EXISTS (
        SELECT FROM pg_shdepend JOIN pg_database d ON d.oid = dbid
        WHERE datname = current_database() AND refobjid = u.oid AND deptype = 'o'
            AND classid NOT IN ('pg_default_acl'::regclass, 'pg_user_mapping'::regclass)
    )
),
schemas AS (
    SELECT oid, nspname, nspowner, nspacl FROM pg_namespace
    WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND EXISTS (SELECT FROM due)
),
-- Leaves out the objects of the host and of extensions.
objects AS (
    SELECT o.* FROM (
        SELECT 'pg_namespace'::regclass AS class, oid, 'SCHEMA' AS kind, quote_ident(nspname) AS name,
            nspowner AS owner, nspacl AS acl, false AS writes_as_owner
        FROM schemas
        UNION ALL
        SELECT 'pg_class'::regclass, c.oid, CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END,
            format('%I.%I', nspname, relname), relowner, relacl, false
        FROM pg_class c JOIN schemas s ON s.oid = relnamespace WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
        UNION ALL
        SELECT 'pg_proc'::regclass, p.oid, 'ROUTINE', p.oid::regprocedure::text, proowner,
            coalesce(proacl, acldefault('f', proowner)), prosecdef AND provolatile = 'v'
        FROM pg_proc p JOIN schemas s ON s.oid = pronamespace WHERE proacl IS NOT NULL OR prosecdef
    ) o JOIN pg_roles r ON r.oid = o.owner
    WHERE NOT rolsuper
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = class AND objid = o.oid AND deptype = 'e')
),
missing AS (
    SELECT kind, name, owner, grantee, string_agg(privilege, ', ' ORDER BY privilege) AS privileges
    FROM objects JOIN due USING (kind)
    WHERE grantee <> owner
        AND NOT EXISTS (SELECT FROM aclexplode(acl) a WHERE (a.grantee, privilege_type) = (due.grantee, privilege))
    GROUP BY kind, name, owner, grantee
),
held AS (
    SELECT kind, name, owner, writes_as_owner, a.* FROM objects, aclexplode(acl) a
    UNION ALL
    SELECT kind, name, owner, false, a.* FROM objects JOIN pg_attribute ON attrelid = objects.oid, aclexplode(attacl) a
    WHERE kind = 'TABLE' AND attacl IS NOT NULL AND NOT attisdropped
),
surplus AS (
    SELECT DISTINCT kind, name, owner, grantee, privilege_type AS privilege FROM held, ours
    WHERE grantee <> owner AND CASE
        WHEN kind = 'ROUTINE' THEN grantee IN (SELECT oid FROM confined_users) OR writes_as_owner
            AND (grantee = 0 OR grantee IN (SELECT oid FROM limited) AND pg_get_userbyid(grantee) <> writers)
        WHEN grantee = 0 THEN privilege_type <> 'SELECT' AND (kind, privilege_type) <> ('SCHEMA', 'USAGE')
        ELSE grantee IN (SELECT oid FROM limited)
            AND (is_grantable OR (kind, grantee, privilege_type) NOT IN (SELECT kind, grantee, privilege FROM due))
    END
),
defaults AS (
    SELECT defaclrole AS maker, defaclnamespace AS namespace, defaclobjtype::text AS letter, a.*
    FROM pg_default_acl, aclexplode(defaclacl) a
),
-- `role` is the one that a fix narrows.
fixes(step, narrows, role, sql) AS (
    SELECT 1, false, NULL::oid, format('GRANT %s TO CURRENT_USER', owner::regrole)
    FROM (SELECT owner FROM missing UNION SELECT owner FROM surplus UNION SELECT oid FROM wrong_owners) o
    WHERE NOT pg_has_role(owner, 'USAGE')
    UNION ALL
    -- Schemas come early, since the owners' group can be given nothing in one where it may not create.
    SELECT CASE kind WHEN 'SCHEMA' THEN 2 ELSE 7 END, false, NULL,
        format('GRANT %s ON %s %s TO %s', privileges, kind, name, grantee::regrole)
    FROM missing
    UNION ALL
    -- Other users get no default privileges, which would block their deletion. A poll grants on their tables.
    SELECT 3, false, NULL, format(
        'ALTER DEFAULT PRIVILEGES FOR ROLE %I GRANT %s ON %sS TO %s', rolname, privilege, kind, grantee::regrole
    )
    FROM ours, pg_roles r, due
    WHERE rolname IN (owners, default_role, current_user) AND grantee <> r.oid AND NOT EXISTS (
        SELECT FROM defaults d
        WHERE (maker, namespace, d.letter, d.grantee, privilege_type) = (r.oid, 0, due.letter, due.grantee, privilege)
    )
    UNION ALL
    SELECT 4, true, oid, format('REASSIGN OWNED BY %s TO %I', oid::regrole, owners) FROM ours, wrong_owners
    UNION ALL
    SELECT 5, true, grantee, CASE grantee
        WHEN 0 THEN format(
            'GRANT %1$s ON %2$s %3$s TO %4$I, %5$I%6$s; REVOKE %1$s ON %2$s %3$s FROM PUBLIC',
            privilege, kind, name, default_role, unconfined, CASE kind WHEN 'ROUTINE' THEN format(', %I', writers) END
        )
        ELSE format('REVOKE %s ON %s %s FROM %s CASCADE', privilege, kind, name, grantee::regrole)
    END
    FROM surplus, ours
    UNION ALL
    SELECT 6, false, NULL, format(
        'ALTER DEFAULT PRIVILEGES FOR ROLE %s %s REVOKE %s ON %s FROM %s',
        maker::regrole, 'IN SCHEMA ' || nullif(namespace, 0)::regnamespace, privilege_type, kinds,
        coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC')
    )
    FROM defaults JOIN (
        VALUES ('r', 'TABLES'), ('S', 'SEQUENCES'), ('n', 'SCHEMAS'), ('f', 'FUNCTIONS'), ('T', 'TYPES')
    ) k(letter, kinds) USING (letter)
    WHERE grantee NOT IN (0, maker) AND (
        EXISTS (SELECT FROM confined_users WHERE oid IN (maker, grantee))
        OR grantee IN (SELECT oid FROM limited) AND letter IN (SELECT letter FROM due)
            AND (letter, grantee, privilege_type) NOT IN (SELECT letter, grantee, privilege FROM due)
    ) OR grantee = 0 AND pg_get_userbyid(maker) LIKE 'stowage:%' AND letter IN ('r', 'S', 'n')
        AND privilege_type <> 'SELECT' AND (letter, privilege_type) <> ('n', 'USAGE')
)
SELECT json_build_object(
    'extensions', ARRAY(SELECT extname FROM pg_extension ORDER BY oid),
    -- The remaining fixes show in the next round.
    'fixes', ARRAY(
        SELECT json_build_object(
            'sql', sql, 'narrows', narrows, 'user', (SELECT pg_get_userbyid(oid) FROM confined_users WHERE oid = role)
        )
        FROM fixes WHERE EXISTS (SELECT FROM due)
        ORDER BY step, sql LIMIT 1000
    )
)
