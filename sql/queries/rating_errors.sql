SELECT
    sqrt(avg(power(predicted.rating - test.rating, 2))) AS rmse,
    avg(abs(predicted.rating - test.rating)) AS mae
FROM test
INNER JOIN predicted USING (user_id, item_id)
