SELECT {{ user_key }}, {{ item_key }}, rating FROM _source
WHERE {{ "false" if repeats else user_key ~ " " ~ users }}
