-- What a list needs besides the links and the items. A stored table keeps this row beside it.
SELECT
    5 AS format,
    {% if learned %}
    CAST({{ liked | literal }} AS DOUBLE) AS liked,
    CAST({{ learned.origin }} AS DOUBLE) AS origin,
    CAST({{ learned.flat }} AS DOUBLE) AS flat,
    CAST({{ learned.unit }} AS DOUBLE) AS unit,
    CAST({{ learned.memory | literal }} AS DOUBLE) AS memory
    {% else %}
    CAST({{ liked | literal }} AS DOUBLE) AS liked
    {% endif %}
