-- The times by which these shares of the pairs, or of the baskets, had begun.
SELECT unnest(quantile_disc(began, {{ shares }}))
FROM (SELECT min(coalesce(rated_at, '-infinity')) AS began FROM timeline GROUP BY {{ unit }})
WHERE isfinite(began)
