#!/usr/bin/env bash
# Runs a command beside a Slurm. Without one, and as root on Debian, it starts one of a single node.
set -euo pipefail
if sinfo >/dev/null 2>&1; then
    exec "$@"
fi
if [ -e /etc/slurm/slurm.conf ]; then
    echo "Slurm is configured here, but does not answer. Start it." >&2
    exit 1
fi
if ! command -v slurmctld >/dev/null; then
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends slurmctld slurmd slurm-client munge
fi

state=$(mktemp -d)
host=$(hostname -s)
trap 'kill $(jobs -p); rm -rf "$state" /etc/slurm/slurm.conf' EXIT
# Jobs find this file nowhere else.
cat >/etc/slurm/slurm.conf <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
StateSaveLocation=$state/state
SlurmdSpoolDir=$state/spool
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
MinJobAge=3600
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=$(free -m | awk '/^Mem/ {print $2}')
PartitionName=main Nodes=ALL Default=YES State=UP
END
install -d -o munge -g munge /run/munge
setpriv --reuid munge --regid munge --clear-groups munged --foreground 2>"$state/munge.log" &
sleep 1
slurmctld -D >"$state/controller.log" 2>&1 &
slurmd -D >"$state/node.log" 2>&1 &
for _ in $(seq 30); do
    sinfo -h -t idle 2>/dev/null | grep -q idle && break
    sleep 1
done
"$@"
