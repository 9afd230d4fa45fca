{# Expressions that more than one stage needs, or that would hide a stage's plain shape. #}

{# False for NULL, NaN, infinity and text, and for sizes whose squares would not fit a float. #}
{% macro usable(rating) -%}
({{ rating }} BETWEEN 1e-100 AND 1e100 OR {{ rating }} = 0 OR {{ rating }} BETWEEN -1e100 AND -1e-100)
{%- endmacro %}

{# A value that several rows were merged into. #}
{% macro denoised(merged, rows) -%}
-- Noise below 1e-14 is dropped, so that the mean of 0.1 and 0.2 ties with a plain 0.15.
CASE
    WHEN {{ rows }} > 1 AND abs({{ merged }} - round({{ merged }} * 1e6) / 1e6) < 1e-14 * abs({{ merged }})
        THEN round({{ merged }} * 1e6) / 1e6
    ELSE {{ merged }}
END
{%- endmacro %}

{# A user's own metric may give whole numbers, which some engines would divide as such. #}
{% macro number(expression) -%}
{% if formula.custom %}CAST({{ expression }} AS DOUBLE){% else %}{{ expression }}{% endif %}
{%- endmacro %}

{# What the metric sums over a pair's overlap, then the size of that overlap. #}
{% macro sums(over="") -%}
{% for name, term in formula.sums.items() %}
{{ number("sum(" ~ term | portable ~ ")" ~ over) }} AS {{ name }},
{% endfor %}
CAST(count(*){{ over }} AS DOUBLE) AS n
{%- endmacro %}

{# A float holds the sums of small whole and half numbers exactly. Floats near 3e15 are half apart,
so adding that rounds to a half, and costs far less than a call. #}
{% macro sums_exactly(value) -%}
({{ value }} BETWEEN -128 AND 128 AND {{ value }} + 3e15 - 3e15 = {{ value }})
{%- endmacro %}

{# Equal ratings total exactly their count times one of them. #}
{% macro exact_total(count, total, lowest, highest) -%}
CASE WHEN {{ lowest }} = {{ highest }} THEN {{ lowest }} * {{ count }} ELSE {{ total }} END
{%- endmacro %}

{% macro noise(count, lowest, highest) -%}
1e-14 * {{ count }} * greatest({{ highest }}, -{{ lowest }})
{%- endmacro %}

{# Those statistics of a side's ratings that the metric uses. #}
{% macro statistics(side) -%}
{% filter commas %}
{% if side ~ "_count" in formula.names %}
CAST(count(*) AS DOUBLE) AS {{ side }}_count
{% endif %}
{% if side ~ "_noise" in formula.names %}
{{ exact_total("count(*)", "sum(rating)", "min(rating)", "max(rating)") }} AS {{ side }}_total
-- The most that rounding can have put the total out by.
{{ noise("count(*)", "min(rating)", "max(rating)") }} AS {{ side }}_noise
{% elif side ~ "_total" in formula.names %}
sum(rating) AS {{ side }}_total
{% endif %}
{% if side ~ "_mean" in formula.names %}
avg(rating) AS {{ side }}_mean
{% endif %}
{% if side == "global" and "entities" in formula.names %}
CAST(count(DISTINCT id) AS DOUBLE) AS entities
{% endif %}
{% if side == "global" and "raters" in formula.names %}
CAST(count(DISTINCT rater) AS DOUBLE) AS raters
{% endif %}
{% endfilter %}
{%- endmacro %}

{# Multiplying by the count keeps whole ratings exact. A rating at the mean gives exactly 0. #}
{% macro rating_minus_mean(side) -%}
CASE
    WHEN abs(rating * {{ side }}_count - {{ side }}_total) <= {{ side }}_noise THEN 0
    ELSE (rating * {{ side }}_count - {{ side }}_total) / {{ side }}_count
END
{%- endmacro %}

{# The metric's value of one rating. #}
{% macro value() -%}
{% set expression = formula.value | portable | substitute({
    "rating_minus_entity_mean": rating_minus_mean("entity"),
    "rating_minus_rater_mean": rating_minus_mean("rater"),
    "rating_minus_global_mean": rating_minus_mean("global"),
}) %}
{% if formula.value_is_window %}CAST({{ expression }} AS DOUBLE){% else %}{{ number(expression) }}{% endif %}
{%- endmacro %}

{# Text ids sort by their bytes on every engine. A connection may have another default order. #}
{% macro ascending(column, axis) -%}
{{ column }}{{ dialect.byte_order if source.ids(axis).kind == "text" }} ASC
{%- endmacro %}

{% macro best_first() -%}
{{ formula.sort_key | portable }} DESC, overlap DESC, {{ ascending("neighbour_id", of) }}
{%- endmacro %}

{# Sums of scores may be of any size, so they tie when they agree to 12 digits. #}
{% macro tied(total) -%}
round(ln({{ total }} + 1e-300) * 1e12)
{%- endmacro %}

{% macro list_order() -%}
{{ tied("score") }} DESC, place ASC, {{ ascending("item_id", "items") }}
{%- endmacro %}

{% macro strongest_first() -%}
{{ tied("vote") }} DESC, {{ ascending("reason", of) }}
{%- endmacro %}

{# SQLite reads all of a query that is inside IN, so one with an index is asked about each id. #}
{% macro member(column, role, ids, not_="") -%}
{% if role in probed %}{{ not_ }}EXISTS (SELECT 1 FROM ({{ ids }}) AS given WHERE {{ column }} = given.sqlsim_id)
{%- else %}{{ column }} {{ not_ }}IN ({{ ids }}){% endif %}
{%- endmacro %}

{# Conditions to follow another, for the caller's filters. #}
{% macro allowed(column, among, exclude) -%}
{% if among %} AND {{ member(column, "among", among) }}{% endif %}
{% if exclude %} AND {{ member(column, "exclude", exclude, "NOT ") }}{% endif %}
{%- endmacro %}

{# The WHERE clause that an item of a list has to pass. #}
{% macro eligible(among_too=true) -%}
WHERE
    {% if repeats or not (user or basket) %}
    item_id IS NOT NULL{{ allowed("item_id", among_too and among, exclude) }}
    {% else %}
    item_id NOT IN (SELECT item_id FROM _seen){{ allowed("item_id", among_too and among, exclude) }}
    {% endif %}
    {% if standalone and not among %}
    -- Your own filter goes here, such as AND item_id IN (SELECT sku FROM products WHERE stock > 0)
    {% endif %}
{%- endmacro %}

{# How much a rating or weight counts, from the row of _settings. #}
{% macro amount() -%}
{% if voting.settings and source.kind != "pairs" -%}
CASE WHEN unit = 0 THEN 1 ELSE (rating - origin) / (flat * (rating - origin) + unit) END
{%- else %}CAST(1 AS DOUBLE){% endif %}
{%- endmacro %}

{# A score, from an item's votes and its row of _items. The trend bears on a history, and not on a basket. #}
{% macro merit(votes) -%}
{% if balances %}{{ votes }} + bonus * (SELECT say FROM _balance)
{%- elif whose %}{{ votes }} * rise + bonus
{%- else %}{{ votes if basket else "score" }}{% endif %}{{ trace() if whose or basket }}
{%- endmacro %}

{# A trace of an item's popularity, so that a boost also orders those that would score 0. #}
{% macro trace() -%}
{{ " + 1e-15 * score" if boost }}
{%- endmacro %}

{% macro one_per_family(offers, more="basis") -%}
-- Only the best item of each family. One with no family stands alone.
SELECT {{ each_user }}item_id, score, {{ more }}, place
FROM (
    SELECT *, rank() OVER (PARTITION BY {{ each_user }}family ORDER BY {{ list_order() }}) AS place_in_family
    FROM {{ offers }}
    LEFT JOIN _families USING (item_id)
) AS ranked
GROUP BY {{ each_user }}item_id, score, {{ more }}, place
HAVING count(CASE WHEN family IS NOT NULL AND place_in_family > 1 THEN 1 END) = 0
{%- endmacro %}

{# Among many users' lists, the WHERE clause that keeps out what each has had, or is not to get. #}
{% macro unseen(user_id, item_id) -%}
{% if not repeats %}
WHERE NOT EXISTS (
    SELECT 1 FROM _source AS seen
    WHERE seen.{{ user_key }} = {{ user_id }} AND seen.{{ item_key }} = {{ item_id }}
)
{% if blends and source.event %}
AND NOT EXISTS (SELECT 1 FROM _hints AS hint WHERE hides = 1 AND hint.rater = {{ user_id }} AND hint.id = {{ item_id }})
{% endif %}
{% endif %}
{% if exclude_pairs %}
{{ "WHERE" if repeats else "AND" }} NOT EXISTS (
    SELECT 1 FROM _excluded_pairs AS barred
    WHERE barred.user_id = {{ user_id }} AND barred.item_id = {{ item_id }}
)
{% endif %}
{%- endmacro %}

{% macro likes(rating) -%}
{% if source.kind != "ratings" %}true
{%- elif "settings" in tables %}{{ rating }} >= (SELECT liked FROM _settings)
{%- elif liked is none %}{{ rating }} >= (SELECT liked FROM _liked)
{%- else %}{{ rating }} >= {{ liked }}{% endif %}
{%- endmacro %}

{# The terms of a prediction's method, and the steps that supply them. #}
{% macro baseline() -%}
scale.mean + coalesce(user_bias, 0) + coalesce(item_bias, 0)
{%- endmacro %}

{% macro centre() -%}
{{ {"weighted_mean": "0", "baseline": baseline()}.get(method, "habits.mean") }}
{%- endmacro %}

{% macro unit() -%}
{{ "spread" if method == "z_score" else "1" }}
{%- endmacro %}

{% macro join_habits() -%}
{% if method == "mean_centred" %}LEFT JOIN _means AS habits USING (id)
{%- elif method == "z_score" %}LEFT JOIN _habits AS habits USING (id){% endif %}
{%- endmacro %}

{% macro join_biases() -%}
LEFT JOIN _item_biases USING ({{ item_key }})
LEFT JOIN _user_biases USING ({{ user_key }})
CROSS JOIN _scale AS scale
{%- endmacro %}
