{# A whole stage, to copy or to keep. #}
SELECT {{ columns or "*" }} FROM {{ ref(stage, **(arguments or {})) }}
