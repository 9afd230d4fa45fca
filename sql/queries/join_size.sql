SELECT coalesce(sum(size * size), 0) AS joined_rows
FROM (SELECT {{ double("count(*)") }} AS size FROM {{ ref("ratings") }} GROUP BY rater) AS sizes
