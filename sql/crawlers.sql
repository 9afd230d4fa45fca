{# For a metric's first statement: `counted` is NULL for a rater whom skip_crawlers leaves out. #}
    CASE
        WHEN rater_count >= 50 AND 3 * rater_count >= 2 * entities AND rater_count * raters >= 3 * global_count
            THEN NULL
        ELSE 1
    END AS counted,
