#!/bin/sh
# two_hosts.sh MPIRUN ARGUMENT...: runs one rank here and one on a second host, over TCP. Start it in new network,
# mount and UTS namespaces. The second host has its own of each, and a monotonic clock that is 1000 s ahead.
set -eu

# mpirun calls this script again in place of ssh, which passes no variables on.
if [ "$1" = 192.0.2.2 ]; then
    shift
    exec env -i "PATH=$PATH" ip netns exec second unshare --uts --time --monotonic 1000 --fork sh -c "hostname second; $*"
fi

mount -t tmpfs none /run
hostname first
ip netns add second
ip link add wire type veth peer name wire netns second
ip address add 192.0.2.1/24 dev wire
ip -n second address add 192.0.2.2/24 dev wire
for device in lo wire; do
    ip link set "$device" up
    ip -n second link set "$device" up
done

mpirun=$1
shift
exec "$mpirun" --mca plm_rsh_agent "sh $0" --mca btl self,tcp --host 192.0.2.1,192.0.2.2 -n 2 "$@"
