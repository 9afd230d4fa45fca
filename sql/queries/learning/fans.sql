-- Every item, and how many of the users who are learned from like it.
SELECT
    rated.id AS item_id,
    CAST(count(CASE WHEN {{ likes("rated.rating") }} AND outsized.user_id IS NULL THEN 1 END) AS DOUBLE) AS score
FROM _ratings AS rated
LEFT JOIN _outsized AS outsized ON rated.rater = outsized.user_id
GROUP BY rated.id
