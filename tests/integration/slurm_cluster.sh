#!/bin/sh
# slurm_cluster.sh FOLDER: runs a Slurm of two nodes until it is killed. Start it in new network, mount, UTS and PID
# namespaces. Each node has its own of the first three, and /run/node is its local disk. Commands join with nsenter.
set -eu
folder=$1

mount -t tmpfs none /run
mount -t sysfs none /sys
mkdir /run/node "$folder/state"
printf '127.0.0.1 localhost\n192.0.2.1 first\n192.0.2.2 second\n' >"$folder/hosts"
mount --bind "$folder/hosts" /etc/hosts
hostname first
ip netns add second
ip link add wire type veth peer name wire netns second
ip address add 192.0.2.1/24 dev wire
ip -n second address add 192.0.2.2/24 dev wire
for device in lo wire; do
    ip link set "$device" up
    ip -n second link set "$device" up
done

export SLURM_CONF="$folder/slurm.conf"
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=first
SlurmUser=root
AuthType=auth/none
CredType=cred/none
StateSaveLocation=$folder/state
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/node/slurmd.pid
SlurmdSpoolDir=/run/node/spool
TmpFS=/run/node
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=pmix
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
KillWait=10
ReturnToService=2
NodeName=first,second CPUs=2
PartitionName=all Nodes=ALL Default=YES OverSubscribe=FORCE:4
END
# No cgroup is used, and this version of the plug-in touches none by itself.
echo CgroupPlugin=cgroup/v1 >"$folder/cgroup.conf"

slurmctld -D >"$folder/slurmctld.log" 2>&1 &
node='mount -t tmpfs none /run/node && mkdir /run/node/spool && mount -t tmpfs none /dev/shm && exec slurmd -D'
unshare --mount sh -c "$node" >"$folder/first.log" 2>&1 &
ip netns exec second unshare --mount --uts sh -c "hostname second && $node" >"$folder/second.log" 2>&1 &
wait
