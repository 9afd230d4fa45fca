-- Each pair as it stood at each of its times, and whether it was then liked.
SELECT
    *,
    CASE WHEN {{ "rating > 0" if source.kind == "weights" else likes("rating") }} THEN 1 ELSE 0 END AS is_liked
FROM _dated_states
