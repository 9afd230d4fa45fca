SELECT known FROM _known
LIMIT 1
