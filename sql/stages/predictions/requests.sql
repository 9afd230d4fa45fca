-- @columns id, rater
-- The pairs to predict.
{{ requests }}
