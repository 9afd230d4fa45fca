-- How much a round measures, in the order of `Round`'s fields.
SELECT
    count(*) AS pairs,
    count(DISTINCT user_id) FILTER (NOT is_new_user) AS users,
    count(DISTINCT user_id) FILTER (is_new_user) AS new_users,
    count(*) FILTER (is_new_item AND NOT is_new_user) AS new_items,
    count(*) FILTER (is_new_item OR is_new_user) AS unseen,
    (SELECT count(*) FROM held_out) - count(*) AS repeats,
    (SELECT count(*) FROM divided WHERE part = 'alone') AS alone
FROM test
