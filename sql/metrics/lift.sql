-- How many times larger the overlap is than chance would make it.
SELECT n * raters / (x_count * y_count) AS score
FROM pairs;
