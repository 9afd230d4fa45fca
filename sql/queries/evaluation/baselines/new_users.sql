SELECT user_id, item_id, place AS rank
FROM (SELECT DISTINCT user_id FROM test WHERE is_new_user)
CROSS JOIN _fillers
WHERE place <= {{ limit }}
