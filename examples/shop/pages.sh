#!/usr/bin/env bash
# The pages of shop.py from SQL alone, in a database's own shell: pages.sh sqlite3 | duckdb
# sqlsim builds the tables and prints the queries once. An application then needs only the queries.
set -euo pipefail
shell=${1:-sqlite3}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
db=$folder/shop.db

"$shell" "$db" < "$(dirname "$0")/shop.sql"
sqlsim build "$db" picks -m recommender >&2 \
    --user-column customer_id --item-column sku --weight-column quantity \
    --query "SELECT coalesce(customer_id, -orders.id) AS customer_id, sku, quantity
        FROM order_lines JOIN orders ON orders.id = order_id"

in_stock=(--stored picks --among-query "SELECT sku FROM products WHERE stock > 0")
families=(--one-per "SELECT sku, family FROM products")

if [ "$shell" = sqlite3 ]; then
    for_cart=$(sqlsim sql "$db" --form basket "${in_stock[@]}")
    for_customer=$(sqlsim sql "$db" --form recommend "${in_stock[@]}" "${families[@]}")
    sqlite3 "$db" <<SQL
.parameter set :n 3
.parameter set :basket '["teapot"]'
$for_cart
.parameter set :basket '["press", "beans"]'
$for_cart
.parameter set :user 6
$for_customer
.parameter set :user 99
$for_customer
SQL
else
    sqlsim create-macro "$db" for_cart --form basket "${in_stock[@]}" >&2
    sqlsim create-macro "$db" for_customer --form recommend "${in_stock[@]}" "${families[@]}" >&2
    duckdb -list -noheader "$db" <<SQL
FROM for_cart(['teapot'], n := 3);
FROM for_cart(['press', 'beans'], n := 3);
FROM for_customer(6, n := 3);
FROM for_customer(99, n := 3);
SQL
fi
