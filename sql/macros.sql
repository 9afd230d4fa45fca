{# Expressions that more than one stage needs. #}

{% macro double(expression) -%}
CAST({{ expression }} AS {{ dialect.double }})
{%- endmacro %}

{# False for NULL, NaN, infinity and text, and for sizes whose squares would not fit a float. #}
{% macro usable(rating) -%}
{% if dialect.loose_types %}
{# There, abs would make a number of text. #}
({{ rating }} BETWEEN 1e-100 AND 1e100 OR {{ rating }} = 0 OR {{ rating }} BETWEEN -1e100 AND -1e-100)
{%- else %}
(abs({{ rating }}) BETWEEN 1e-100 AND 1e100 OR {{ rating }} = 0)
{%- endif %}
{%- endmacro %}

{# Small whole and half numbers, whose sums and squares a float holds exactly. Floats near
   3e15 are half apart, so adding that rounds to a half, and costs far less than round(). #}
{% macro exact(value) -%}
{{ value }} BETWEEN -128 AND 128 AND {{ value }} + 3e15 - 3e15 = {{ value }}
{%- endmacro %}

{# Multiplying by the count keeps whole ratings exact. A rating at the mean gives exactly 0. #}
{% macro rating_minus_mean(side) -%}
CASE
    WHEN abs(rating * {{ side }}_count - {{ side }}_total) <= {{ side }}_noise THEN 0
    ELSE (rating * {{ side }}_count - {{ side }}_total) / {{ side }}_count
END
{%- endmacro %}

{# Ends a stage that is worth computing only once. It would stop a view's filter, too. #}
{% macro fence() -%}
{{ dialect.fence if seeds }}
{%- endmacro %}

{# The column that holds the users or the items, whichever of the two is being compared. #}
{% macro key(axis) -%}
{{ "id" if axis == of else "rater" }}
{%- endmacro %}

{# Text ids sort by their bytes on every engine. #}
{% macro ascending(column, axis) -%}
{{ column }}{{ dialect.byte_order if source.ids(axis).kind == "text" }}
{%- endmacro %}

{% macro best_first() -%}
{{ formula.sort_key | portable }} DESC, overlap DESC, {{ ascending("neighbour_id", of) }}
{%- endmacro %}

{# A score that ties with 0 is not positive. #}
{% macro positive(score) -%}
{{ score }} >= 5e-13
{%- endmacro %}

{# Conditions to follow another, for the caller's among and exclude. #}
{% macro allowed(column) -%}
{% if among %} AND {{ column }} IN ({{ among }}){% endif %}
{% if exclude %} AND {{ column }} NOT IN ({{ exclude }}){% endif %}
{%- endmacro %}

{# Sums of scores may be of any size, so they tie when they agree to 12 digits. #}
{% macro tied(total) -%}
round(ln({{ total }}) * 1e12)
{%- endmacro %}

{# A condition to follow another: a disliked item promotes nothing. #}
{% macro likes(rating, ref) -%}
{% if source.rating %} AND {{ rating }} >= {{ liked if liked is number else "(SELECT liked FROM " ~ ref("liked") ~ ")" }}{% endif %}
{%- endmacro %}
