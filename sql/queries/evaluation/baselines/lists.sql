-- The same ranking for everyone, less what each already has.
SELECT user_id, item_id, row_number() OVER (PARTITION BY user_id ORDER BY place ASC) AS rank
FROM _popular_lists
QUALIFY rank <= {{ limit }}
