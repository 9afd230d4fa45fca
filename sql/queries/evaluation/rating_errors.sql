SELECT
    user_id,
    count(*) AS ratings,
    sum(power(predicted.rating - test.rating, 2)) AS squared,
    sum(abs(predicted.rating - test.rating)) AS "absolute"
FROM test
INNER JOIN predicted USING (user_id, item_id)
GROUP BY user_id
