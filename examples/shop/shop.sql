-- A small shop's database, with made-up rows. It runs on SQLite and on DuckDB.
CREATE TABLE products (sku TEXT PRIMARY KEY, name TEXT NOT NULL, stock INTEGER NOT NULL, family TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER);  -- NULL for a guest
CREATE TABLE order_lines (order_id INTEGER NOT NULL, sku TEXT NOT NULL, quantity INTEGER NOT NULL);
CREATE TABLE reviews (customer_id INTEGER NOT NULL, sku TEXT NOT NULL, stars INTEGER NOT NULL);

INSERT INTO products VALUES
    ('teapot', 'Teapot', 12, NULL), ('tea', 'Loose tea', 80, NULL), ('cosy', 'Tea cosy', 0, NULL),
    ('cup', 'Cup and saucer', 30, 'cups'), ('mug', 'Mug', 41, 'cups'),
    ('press', 'Coffee press', 7, NULL), ('beans', 'Coffee beans', 55, NULL),
    ('grinder', 'Hand grinder', 4, NULL);

INSERT INTO orders VALUES
    (1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 6), (7, 1), (8, NULL), (9, 2), (10, 7);

-- A negative quantity is a return.
INSERT INTO order_lines VALUES
    (1, 'teapot', 1), (1, 'tea', 2), (1, 'cosy', 1),
    (2, 'teapot', 1), (2, 'cosy', 1), (2, 'cup', 4),
    (3, 'teapot', 1), (3, 'tea', 1), (3, 'cosy', 1), (3, 'cup', 2),
    (4, 'press', 1), (4, 'beans', 1), (4, 'mug', 2),
    (5, 'press', 1), (5, 'beans', 2), (5, 'grinder', 1),
    (6, 'beans', 1), (6, 'grinder', 1), (6, 'mug', 1),
    (7, 'tea', 3), (7, 'mug', 1),
    (8, 'teapot', 1), (8, 'tea', 1),
    (9, 'cup', -1),
    (10, 'press', 1), (10, 'beans', 1);

INSERT INTO reviews VALUES
    (1, 'teapot', 5), (1, 'tea', 5), (1, 'cosy', 4), (1, 'mug', 2),
    (2, 'teapot', 4), (2, 'cosy', 4), (2, 'cup', 2), (2, 'tea', 3),
    (3, 'teapot', 2), (3, 'tea', 2), (3, 'cosy', 1), (3, 'cup', 5),
    (4, 'press', 5), (4, 'beans', 4), (4, 'mug', 4),
    (5, 'press', 3), (5, 'beans', 2), (5, 'grinder', 5),
    (6, 'beans', 5), (6, 'grinder', 3), (6, 'mug', 5);
