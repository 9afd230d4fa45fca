#!/usr/bin/env bash
# The pages of shop.py from SQL alone, in a database's own shell: pages.sh sqlite3 | duckdb
# sqlsim builds the tables and prints the queries once. An application then needs only the queries.
set -euo pipefail
shell=${1:-sqlite3}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
db=$folder/shop.db

cat "$(dirname "$0")"/{shop,extras}.sql | "$shell" "$db"
sqlsim build "$db" picks -m recommender --table events >&2 \
    --user-column customer_id --item-column sku --weight-column quantity \
    --event-column kind --goal purchase \
    --attributes "SELECT sku, name, category FROM products JOIN categories USING (sku)"

# One statement serves most pages. :section and :sale are the shop's own parameters.
page=(--stored picks --form page
    --among-query "SELECT sku FROM products JOIN categories USING (sku)
        WHERE stock > 0 AND category = coalesce(:section, category)"
    --one-per "SELECT sku, family FROM products"
    --boost "SELECT sku, factor FROM promotions WHERE CAST(:sale AS INTEGER) = 1")
again=(--stored picks --form again --among-query "SELECT sku FROM products WHERE stock > 0")
audience=(--stored picks --form audience
    --among-query "SELECT customer_id FROM orders UNION SELECT customer_id FROM views")

if [ "$shell" = sqlite3 ]; then
    page_sql=$(sqlsim sql "$db" "${page[@]}")
    # Run a query with some parameters. The others are NULL.
    ask() {
        local query=$1 bound=(-cmd ".parameter set :n 3")
        shift
        for parameter; do bound+=(-cmd ".parameter set :$parameter"); done
        sqlite3 "${bound[@]}" "$db" <<<"$query"
    }
    ask "$page_sql" "basket '[\"teapot\"]'"
    ask "$page_sql" "basket '[\"decaf\"]'"
    ask "$page_sql" "user 2" "basket '[\"press\", \"beans\"]'" "weights \"'[1, 2]'\""
    ask "$page_sql" "user 6"
    ask "$page_sql" "user 8"
    ask "$page_sql" "user 99"
    ask "$page_sql" "user 1" "section coffee"
    ask "$page_sql" "basket '[\"teapot\"]'" "sale 1"
    ask "$(sqlsim sql "$db" "${again[@]}")" "user 1"
    ask "$(sqlsim sql "$db" "${audience[@]}")" "item grinder"
else
    sqlsim create-macro "$db" page "${page[@]}" >&2
    sqlsim create-macro "$db" again "${again[@]}" >&2
    sqlsim create-macro "$db" audience "${audience[@]}" >&2
    duckdb -list -noheader "$db" <<SQL
FROM page(basket := ['teapot'], n := 3);
FROM page(basket := ['decaf'], n := 3);
FROM page(visitor := 2, basket := ['press', 'beans'], weights := [1, 2], n := 3);
FROM page(visitor := 6, n := 3);
FROM page(visitor := 8, n := 3);
FROM page(visitor := 99, n := 3);
FROM page(visitor := 1, section := 'coffee', n := 3);
FROM page(basket := ['teapot'], sale := 1, n := 3);
FROM again(1, n := 3);
FROM audience('grinder', n := 3);
SQL
fi
