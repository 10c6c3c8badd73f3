"""A Slurm cluster of this one machine, on loopback, from Debian's packages."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.waiting import wait_until

# Snakemake's jobs drop SLURM_CONF, so the configuration must be in its usual place.
CONFIG = Path("/etc/slurm/slurm.conf")
GRES = CONFIG.with_name("gres.conf")
SIGNS_OF_A_CLUSTER = [CONFIG, GRES, Path("/etc/slurm-llnl/slurm.conf"), Path("/run/slurm/conf")]
PROGRAMS = ["munged", "slurmctld", "slurmd", "sbatch"]
# The node claims what the profile asks for. Its GPUs are stand-ins, which only Slurm counts.
SETTINGS = """# From Tether's `make test-slurm`. Remove it if that was killed outright.
ClusterName=tether
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=16 RealMemory=128000 Gres=gpu:2
PartitionName=main Nodes=ALL Default=YES State=UP
"""
GPUS = "Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n"


class RefusedError(Exception):
    pass


def check_is_free():
    """Refuse a machine that has a Slurm of its own."""
    found = [str(path) for path in SIGNS_OF_A_CLUSTER if os.path.lexists(path)]
    found += [name for name in ("SLURM_CONF", "SLURM_CONF_SERVER") if name in os.environ]
    names = (process.info["name"] for process in psutil.process_iter(["name"]))
    found += [f"a running {name}" for name in names if name in ("slurmctld", "slurmd")]
    if found:
        raise RefusedError(f"This machine has a Slurm already ({found[0]}). Nothing was touched.")


@contextmanager
def cluster():
    check_is_free()
    if os.geteuid() != 0 or not all(map(shutil.which, PROGRAMS)):
        raise RefusedError(
            "This needs root, and: apt-get install slurmctld slurmd slurm-client munge"
        )
    with ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGHUP):  # These, too, must clean up.
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        folder = Path(stack.enter_context(TemporaryDirectory()))
        folder.chmod(0o755)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        host = socket.gethostname().split(".")[0]
        ports = dict(zip(("controller_port", "node_port"), _free_ports(2), strict=True))
        for file, text in (
            (CONFIG, SETTINGS.format(host=host, folder=folder, **ports)),
            (GRES, GPUS),
        ):
            with file.open("x") as stream:
                stack.callback(file.unlink)
                stream.write(text)

        files = (f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed"))
        munged = ["munged", "--foreground", f"--socket={folder}/munge.socket", *files]
        daemons = [stack.enter_context(_daemon(munged))]
        wait_until((folder / "munge.socket").exists, 30)
        daemons += [stack.enter_context(_daemon([name, "-D"])) for name in ("slurmctld", "slurmd")]
        wait_until(lambda: slurm("sinfo", "--noheader", "--format=%T") == "idle", 60)
        stack.callback(_cancel_all)
        yield daemons


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def _cancel_all():
    slurm("scancel", "--partition=main")
    wait_until(lambda: not slurm("squeue", "--noheader"), 90)


def _free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [one.getsockname()[1] for one in sockets]


@contextmanager
def _daemon(command):
    # In its own session, so that Ctrl-C leaves it running until the jobs are cancelled.
    process = subprocess.Popen(command, start_new_session=True)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()
