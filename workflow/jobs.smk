import atexit
import shlex
from contextlib import ExitStack

from stages.check import check
from stages.graph import Graph
from stages.locks import whole_project
from stages.markers import Markers
from stages.params import PARAMS, load_params, read_yaml
from tether.errors import TetherError

try:
    settings = load_params()
    sections = check(settings)
except TetherError as error:
    sys.exit(f"Error: {error}")

compute = settings.compute
graph = Graph(read_yaml(PARAMS), sections)
jobs = {job.name: job for job in graph.jobs if not job.meta.get("gate")}
markers = Markers(graph)
if workflow.is_main_process:
    markers.reconcile()


onstart:
    locks = ExitStack()
    atexit.register(locks.close)
    try:
        locks.enter_context(whole_project())
    except TetherError as error:
        sys.exit(f"Error: {error}")


def markers_of(some_jobs):
    return [str(markers.path(job)) for job in some_jobs]


def command_of(job):
    return job.command.replace("python", shlex.quote(sys.executable), 1)


def shards_of(job):
    count = compute.shards if job.meta.get("shards") and compute.shards > 1 else 0
    return [f"work/shards/{job.name}/{markers.path(job).stem}/{shard}" for shard in range(count)]


# The shards of a job do its parts side by side, and leave it only to put them together.
rule shard:
    input:
        lambda wildcards: markers_of(graph.upstream(jobs[wildcards.job])),
    output:
        temp(touch("work/shards/{job}/{marker}/{shard}")),
    params:
        command=lambda wildcards: command_of(jobs[wildcards.job]),
    threads: max(1, workflow.cores // compute.shards)
    shell:
        "{params.command} --shard={wildcards.shard}"


for job in jobs.values():

    rule:
        name:
            job.name
        input:
            markers_of(graph.upstream(job)),
            shards_of(job),
        output:
            markers_of([job]),
        params:
            command=command_of(job),
        # A model job takes all cores, as under DVC. So none are oversubscribed, and sums
        # are split among the same threads, which gives the same bits.
        threads: workflow.cores if job.meta.get("all_cores") else 1
        shell:
            "{params.command}"


# A profile states the GPUs of one process, and params.yaml how many processes train.
for made in workflow.rules:
    trains = made.name in jobs and "trains" in jobs[made.name].meta
    stated = made.resources.get("gpu").value or 0
    gpus = stated * (compute.devices if trains else 1) if config.get("gpus", True) else 0
    if trains and compute.nodes > 1:
        # As an `mpi` job it is started once, and itself starts the nodes. Unlike `gpu`, which
        # Slurm may spread unevenly, `gres` counts for each node.
        nodes = {"mpi": "srun", "nodes": compute.nodes, "tasks": compute.nodes, "tasks_per_gpu": 0}
        made.resources.update(nodes | {"gpu": 0} | ({"gres": f"gpu:{gpus}"} if gpus else {}))
    elif stated:
        made.resources.update({"gpu": gpus, "nodes": 1})
