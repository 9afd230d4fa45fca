-- What both have, as a share of the smaller profile.
-- @bounded
SELECT n / least(x_count, y_count) AS score
FROM pairs;
