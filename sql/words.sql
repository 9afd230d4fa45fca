-- From what describes the items to their words. An item's words are its raters.
--
-- This always runs in a private DuckDB, so every engine has the same words. `cells` has a row
-- for each item and field, whose text is in one letter case.
WITH

-- A word is letters, marks and digits. A tag or a code, such as sci-fi, ab_12.5 or c++, stays whole.
_words_of_cells AS (
    {% set run = "[\\pL\\pN][\\pL\\pM\\pN\\x{200c}\\x{200d}]*" %}
    SELECT
        item,
        field,
        unnest(regexp_extract_all(replace(cell, '’', ''''), '{{ run }}(?:[-_.&'']{{ run }})*[+#]*')) AS word
    FROM cells
)

-- Brand 12 has nothing to do with category 12, so a bare number goes by its field's name.
SELECT DISTINCT
    item,
    CASE WHEN regexp_full_match(word, '[0-9.]+') THEN field || '=' || word ELSE word END AS word
FROM _words_of_cells
ORDER BY item ASC, word ASC
