SELECT {{ user_key }} AS user_id, count(*) AS size FROM _ratings
GROUP BY {{ user_key }}
