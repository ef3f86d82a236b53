#!/bin/sh
# Runs a command in a network namespace of its own, where it can reach no address but loopback.
exec unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' sh "$@"
