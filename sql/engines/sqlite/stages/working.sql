{% include "default/stages/working.sql" +%}
{% if seeds %}
-- No limit, but it keeps SQLite from working these out again at each use.
LIMIT -1 OFFSET 0
{% endif %}
