-- What the shop of shop.sql has besides its orders. It runs after that, on SQLite and on DuckDB.
CREATE TABLE views (customer_id INTEGER NOT NULL, sku TEXT NOT NULL);
CREATE TABLE categories (sku TEXT PRIMARY KEY, category TEXT NOT NULL);
CREATE TABLE promotions (sku TEXT PRIMARY KEY, factor REAL NOT NULL);

-- A new product, which nobody has bought or viewed.
INSERT INTO products VALUES ('decaf', 'Decaf coffee beans', 20, NULL);

-- Customer 8 has only looked so far.
INSERT INTO views VALUES
    (1, 'teapot'), (1, 'cup'), (2, 'tea'), (2, 'teapot'), (3, 'mug'), (4, 'press'), (4, 'grinder'),
    (5, 'grinder'), (5, 'mug'), (6, 'press'), (7, 'grinder'), (8, 'press'), (8, 'grinder');

INSERT INTO categories VALUES
    ('teapot', 'tea'), ('tea', 'tea'), ('cosy', 'tea'), ('cup', 'tea'), ('mug', 'coffee'),
    ('press', 'coffee'), ('beans', 'coffee'), ('grinder', 'coffee'), ('decaf', 'coffee');

INSERT INTO promotions VALUES ('mug', 20);

-- Everything that customers do. A guest counts as a customer with one order.
CREATE VIEW events AS
SELECT coalesce(customer_id, -orders.id) AS customer_id, sku, 'purchase' AS kind, quantity
FROM orders INNER JOIN order_lines ON orders.id = order_id
UNION ALL
SELECT customer_id, sku, 'view', 1 FROM views;

-- With these, a request reads only its own customer's rows.
CREATE INDEX orders_by_customer ON orders ((coalesce(customer_id, -id)));
CREATE INDEX lines_by_order ON order_lines (order_id);
CREATE INDEX views_by_customer ON views (customer_id);
