-- Only for a database that sqlsim loads. An application's own table needs none of this.
CREATE TABLE {{ table }} /* made by sqlsim */ (
    user_id {{ user_type }} NOT NULL,
    item_id {{ item_type }} NOT NULL,
    {% if has_ratings %}
    rating {{ dialect.double }} NOT NULL CHECK {{ usable("rating") }},
    {% else %}
    rating {{ dialect.double }} CHECK (rating IS NULL),
    {% endif %}
    rated_at TIMESTAMP{{ "," if not key_later }}
    {{ "PRIMARY KEY (user_id, item_id)" if not key_later }}
){{ dialect.clustered }}{{ dialect.table_options }};

{% if dialect.name not in ("sqlite", "mysql") %}
COMMENT ON TABLE ratings IS 'made by sqlsim';
{% endif %}

{% if dialect.indexed %}
-- With the key, this lets the self-join read nothing but indexes, whichever axis is compared.
CREATE INDEX sqlsim_ratings_by_item ON {{ table }} (item_id, user_id, rating);
{% if dialect.name == "postgresql" %}
CREATE INDEX sqlsim_ratings_by_user ON ratings (user_id, item_id, rating);
{% endif %}
{% endif %}
