SELECT item_id, bonus FROM _popularity
