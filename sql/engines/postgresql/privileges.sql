-- For each of our objects in the first schema, the statements that would give a new one of its name
-- the same grants and policies, and those that would take its present grants away.
WITH objects AS (
    SELECT
        oid,
        'TABLE' AS kind,
        relname AS name,
        relowner AS owner,
        coalesce(relacl, acldefault('r', relowner)) AS acl,
        relrowsecurity AS secured,
        relforcerowsecurity AS forced
    FROM pg_class
    WHERE
        relnamespace = to_regnamespace(quote_ident(current_schema()))
        AND {{ "lower(relname) = lower(" ~ name ~ ")" if name else "true" }}
        AND obj_description(oid, 'pg_class') = {{ mark | literal }}
    UNION ALL
    SELECT oid, 'FUNCTION', proname, proowner, coalesce(proacl, acldefault('f', proowner)), false, false
    FROM pg_proc
    WHERE
        pronamespace = to_regnamespace(quote_ident(current_schema()))
        AND {{ "lower(proname) = lower(" ~ name ~ ")" if name else "true" }}
        AND obj_description(oid, 'pg_proc') = {{ mark | literal }}
),

grants AS (
    SELECT objects.oid, '' AS columns, granted.* FROM objects, aclexplode(acl) AS granted
    UNION ALL
    SELECT objects.oid, ' (' || quote_ident(attname) || ')', granted.*
    FROM objects
    INNER JOIN pg_attribute ON attrelid = objects.oid AND kind = 'TABLE' AND NOT attisdropped
    CROSS JOIN aclexplode(attacl) AS granted
),

-- Each statement is the text before the object's name, and the text after it.
statements (oid, action, before, after) AS (
    SELECT
        oid,
        'give',
        'GRANT ' || privilege_type || columns || ' ON ' || kind,
        'TO ' || coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC')
        || CASE WHEN is_grantable THEN ' WITH GRANT OPTION' ELSE '' END
    FROM grants INNER JOIN objects USING (oid)
    UNION
    SELECT oid, 'take', 'REVOKE ALL ON ' || kind, 'FROM ' || coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC')
    FROM grants INNER JOIN objects USING (oid)
    WHERE grantee <> owner
    UNION
    SELECT oid, 'give', 'ALTER TABLE', 'ENABLE ROW LEVEL SECURITY' FROM objects WHERE secured
    UNION
    SELECT oid, 'give', 'ALTER TABLE', 'FORCE ROW LEVEL SECURITY' FROM objects WHERE forced
    UNION
    SELECT
        oid,
        'give',
        'CREATE POLICY ' || quote_ident(policyname) || ' ON',
        concat(
            'AS ', permissive, ' FOR ', cmd,
            ' TO ', (SELECT string_agg(quote_ident(role), ', ') FROM unnest(roles) AS role),
            ' USING (' || qual || ')',
            ' WITH CHECK (' || with_check || ')'
        )
    FROM objects
    INNER JOIN pg_policies ON schemaname = current_schema() AND tablename = name AND kind = 'TABLE'
)

SELECT
    kind,
    lower(name),
    oid::bigint,
    quote_ident(current_schema()) || '.' || quote_ident(name),
    action,
    before,
    after
FROM objects LEFT JOIN statements USING (oid)
