#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Reproduce sqlite-example.md: sqlite-example.sh FOLDER [ROWS]
# FOLDER must be on a disk, since files in tmpfs are never cold. It gets some 200 MB.
set -euo pipefail

faultline=$(realpath "${FAULTLINE:-$(dirname "$0")/../../build/faultline}")
rows=${2:-400000}
mkdir -p "${1:?give a folder to work in}"
cd "$1"

# Drops one file from the page cache, which needs no privilege.
make_cold() {
	sync orders.db
	dd if=orders.db iflag=nocache count=0 status=none
}

show() {
	printf '\n$ faultline %s\n' "$*"
	"$faultline" "$@"
}

sqlite3 orders.db <<SQL
DROP TABLE IF EXISTS orders;
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, cents INTEGER, note BLOB);
INSERT INTO orders SELECT value, value * 7919 % 1000, value % 5000, zeroblob(450)
	FROM generate_series(1, $rows);
CREATE INDEX by_customer ON orders(customer);
SQL

cat >query.sql <<SQL
PRAGMA mmap_size = 1000000000;
SELECT count(*), sum(cents) FROM orders WHERE customer BETWEEN 100 AND 119;
SQL

make_cold
show faults -n 3 -o before.data --html before.html -- sqlite3 -init query.sql orders.db .quit

sqlite3 orders.db 'CREATE INDEX by_customer_with_cents ON orders(customer, cents)'

make_cold
show faults -n 3 -o after.data -- sqlite3 -init query.sql orders.db .quit

show diff before.data after.data
show diff -s cause before.data after.data
