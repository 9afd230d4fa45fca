-- The count of what both have.
SELECT n AS score
FROM pairs;
