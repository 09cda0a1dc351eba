#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Reproduce redis-example.md, as root in a guest: redis-example.sh [KEYS]
set -euo pipefail

keys=${1:-300000}
cd "$(mktemp -d)"

redis() {
	redis-cli -s redis.sock "$@"
}

show() {
	printf '\n$ faultline %s\n' "$*"
	faultline "$@"
}

# The same writes go on in each run, while the server saves so many times.
cat >load <<SCRIPT
#!/bin/sh
redis-benchmark -s redis.sock -t set -r $keys -d 200 -n 60000 -P 16 -c 4 >/dev/null &
for _ in \$(seq "\$1"); do
	redis-cli -s redis.sock bgsave >/dev/null
	while redis-cli -s redis.sock info persistence | grep -q bgsave_in_progress:1; do sleep 1; done
done
wait
SCRIPT
chmod +x load

redis-server --port 0 --unixsocket redis.sock --save '' --rdbcompression no >/dev/null &
server=$!
trap 'kill $server' EXIT
until redis ping >/dev/null 2>&1; do sleep 1; done
redis-benchmark -s redis.sock -t set -r "$keys" -d 200 -n "$keys" -P 64 -c 4 >/dev/null

show faults -n 3 -o before.data -p $server -- ./load 4
redis info stats | grep latest_fork_usec
show faults -n 3 -o after.data -p $server -- ./load 1
show diff -s finding before.data after.data
