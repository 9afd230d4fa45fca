-- What a user will have again: the list of recommend.sql with repeats, among their own items.
WITH

_eligible AS NOT MATERIALIZED (
    {{ default() }}
        AND item_id IN (SELECT item_id FROM _habits)
),

-- Those that are newer than the model come last.
_catalogue (item_id) AS (
    SELECT item_id FROM _habits
    WHERE true{{ allowed("item_id", among, none) }}
)
