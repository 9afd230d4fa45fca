SELECT id, neighbour_id, score FROM _links
