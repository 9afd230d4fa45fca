SELECT item_id, {{ learned.blend }} * score AS amount FROM _popularity
