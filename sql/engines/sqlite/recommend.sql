-- SQLite's own steps of recommend.sql.
WITH

-- The votes. Reading them twice is quicker than storing them.
_votes AS NOT MATERIALIZED (
    {{ default() }}
),

-- SQLite would make a table of each of the next three, which is most of a short list's time.
_seen AS NOT MATERIALIZED (
    {{ default() }}
),

_totals AS NOT MATERIALIZED (
    {{ default() }}
),

_merits AS {{ "NOT MATERIALIZED " if hopeful or not families }}(
    {{ default() }}
),

-- SQLite would store and index every vote for the outer join.
_listed_votes AS MATERIALIZED (
    SELECT * FROM _balanced_votes
    WHERE item_id IN (SELECT item_id FROM _listed)
)
