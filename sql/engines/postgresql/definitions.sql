-- The tables, views and functions of these names, with the SQL that decides which rows they give.
SELECT
    space.nspname::text,
    relation.relname::text,
    pg_table_is_visible(relation.oid),
    coalesce(
        CASE WHEN relation.relkind = 'v' THEN pg_get_viewdef(relation.oid) END,
        CASE WHEN relation.relrowsecurity THEN policies.conditions END,
        ''
    ),
    relation.relrowsecurity,
    CASE WHEN row_security_active(relation.oid) THEN coalesce(policies.applied, '') END
FROM pg_class AS relation
INNER JOIN pg_namespace AS space ON relation.relnamespace = space.oid
CROSS JOIN LATERAL (
    SELECT
        string_agg(pg_get_expr(polqual, polrelid), ' ') AS conditions,
        string_agg(polname, ', ' ORDER BY polname ASC) FILTER (WHERE EXISTS (
            SELECT 1 FROM unnest(polroles) AS role
            WHERE CASE WHEN role = 0 THEN true ELSE pg_has_role(role, 'USAGE') END
        )) AS applied
    FROM pg_policy
    WHERE polrelid = relation.oid AND polcmd IN ('r', '*')
) AS policies
WHERE
    lower(relation.relname) IN ({{ names }})
    AND relation.relkind IN ('r', 'p', 'v', 'm', 'f')
    AND space.nspname NOT IN ('pg_catalog', 'information_schema')
UNION ALL
SELECT
    space.nspname::text,
    routine.proname::text,
    pg_function_is_visible(routine.oid),
    pg_get_functiondef(routine.oid),
    false,
    null
FROM pg_proc AS routine
INNER JOIN pg_namespace AS space ON routine.pronamespace = space.oid
WHERE
    lower(routine.proname) IN ({{ names }})
    AND routine.prokind = 'f'
    AND space.nspname NOT IN ('pg_catalog', 'information_schema')
