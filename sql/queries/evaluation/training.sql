-- The states to train on. A return is folded into the sale before it, so that it is no new sale.
SELECT id, rater, taken_at AS rated_at, rating FROM _dated_states
QUALIFY later = min(later) OVER (PARTITION BY id, rater, taken_at)
