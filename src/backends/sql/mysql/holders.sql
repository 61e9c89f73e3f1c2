-- Each account that has a right in the database, and the most that it can do there. It follows a `WITH RECURSIVE` that names
-- `wanted`. An account counts as every role that it can take on.
held(user, host, has_ended, as_user, as_host) AS (
    SELECT u.user, u.host, u.account_locked = 'Y', r.user, r.host FROM mysql.user u JOIN mysql.user r
    ON (r.user, r.host) = (u.user, u.host)
        OR FIND_IN_SET(r.user, REGEXP_REPLACE(CONVERT(@@mandatory_roles USING utf8mb4), '@[^,]*|[ `'']', ''))
    -- A role is a locked account whose password has expired.
    WHERE NOT (u.account_locked = 'Y' AND (u.password_expired = 'Y' OR u.user LIKE 'mysql.%'))
    UNION
    SELECT held.user, held.host, has_ended, from_user, from_host FROM held JOIN mysql.role_edges
    ON to_user = as_user AND to_host = as_host
),
-- The numbers are those of `Rank`.
ranks(user, host, level) AS (
    SELECT user, host, CASE
        WHEN 'Y' IN (Create_user_priv, Super_priv) THEN 4
        WHEN 'Y' IN (Drop_priv, Alter_priv) THEN 3
        WHEN 'Y' IN (Insert_priv, Update_priv, Delete_priv) THEN 2
        WHEN 'Y' IN (Select_priv, Repl_slave_priv) THEN 1
    END FROM mysql.user
    UNION ALL
    SELECT user, host, CASE
        WHEN 'Y' IN (Drop_priv, Alter_priv) THEN 3
        WHEN 'Y' IN (Insert_priv, Update_priv, Delete_priv) THEN 2
        ELSE Select_priv = 'Y'
    END FROM mysql.db, wanted WHERE IF(@@partial_revokes, name = db, name LIKE db)
    UNION ALL
    SELECT user, host, CASE
        WHEN table_priv REGEXP 'Drop|Alter' THEN 3
        WHEN CONCAT(table_priv, column_priv) REGEXP 'Insert|Update|Delete' THEN 2
        ELSE CONCAT(table_priv, column_priv) REGEXP 'Select'
    END FROM mysql.tables_priv, wanted WHERE name = db
    UNION ALL
    SELECT user, host, 0 FROM mysql.procs_priv, wanted WHERE name = db
)
SELECT held.user, held.host, CONCAT(MAX(level)), CONCAT(has_ended)
FROM held JOIN ranks ON ranks.user = as_user AND ranks.host = as_host
WHERE level IS NOT NULL GROUP BY held.user, held.host, has_ended
