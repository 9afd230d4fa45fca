-- Runs of entities, each with a bounded number of pairs and of joined rows.
SELECT
    min(id) AS first,
    max(id) AS last,
    CAST(sum(joined) AS DOUBLE) AS joined
FROM (
    SELECT
        *,
        floor(sum(
            greatest(least(joined, {{ entities }}) / {{ most_pairs }}, joined / {{ most_rows }})
        ) OVER (ORDER BY id ASC)) AS block
    FROM {{ table }}
) AS numbered
GROUP BY block
ORDER BY block ASC
