-- The shape of `Contents`.
--
-- Each fix has a step: 1. the administrator takes the rights of the roles that it must act for; 2. the database goes to its
-- steward; 3. grants on schemas; 4. on what is made later; 5. on the rest; 6. revokes; 7. revokes on what is made later;
-- 8. readers and writers give up what they own; 9. the Owners' sessions; 10. all else goes to the steward.
fixes AS (TABLE ownership_fixes UNION ALL TABLE grant_fixes UNION ALL TABLE session_fixes),
-- Nobody can be made a member of `pg_database_owner`, which stands for the database's owner.
roles_to_take AS (
    SELECT audience, role, CASE pg_get_userbyid(acts_for) WHEN 'pg_database_owner' THEN datdba ELSE acts_for END AS oid
    FROM fixes, this_database
    UNION SELECT audience, role, steward.oid FROM ownership_fixes, steward
),
all_fixes AS (
    SELECT step, turn, audience, role, sql FROM fixes
    UNION
    SELECT 1, 0, audience, role, format('GRANT %s TO CURRENT_USER', oid::regrole)
    FROM roles_to_take WHERE NOT pg_has_role(oid, 'USAGE')
)
SELECT json_build_object(
    'extensions', ARRAY(SELECT extname FROM pg_extension ORDER BY oid),
    -- The remaining fixes show in the next round. Each user has a share, so that one's cannot hide another's.
    'fixes', ARRAY(
        SELECT json_build_object('sql', sql, 'audience', audience, 'only_gives', step <= 5, 'user', login)
        FROM (
            SELECT *, row_number() OVER (PARTITION BY audience, login ORDER BY step, turn, sql) AS place
            FROM all_fixes LEFT JOIN (SELECT oid, pg_get_userbyid(oid) AS login FROM confined_users) u
                ON u.oid = role AND audience = 'limited'
        ) ranked
        WHERE place <= 1000 AND (SELECT count(*) FROM groups) = 3 ORDER BY step, turn, sql
    )
)
