SELECT
    (SELECT count(*) FROM _columns) AS all_rows,
    (SELECT count(*) FROM _source) AS usable_rows,
    (SELECT count(*) FROM _merged) AS pairs,
    (SELECT count(*) FROM _counted) AS counted,
    (SELECT count(*) FROM _ratings) AS ratings
