import atexit
import shlex
from contextlib import ExitStack
from functools import cache

from stages.check import check
from stages.locks import whole_project
from stages.markers import Markers
from stages.params import PARAMS, checked_params, checked_variants, read_yaml
from stages.schedule import share_of_cores
from stages.sweep import whole_graph
from tether.errors import TetherError

try:
    stated = read_yaml(PARAMS)
    settings = checked_params(stated)
    check(settings, checked_variants(stated))
except TetherError as error:
    sys.exit(f"Error: {error}")

graph = whole_graph(stated)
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


def compute_of(job):
    return checked_params(job.stated).compute


def command_of(job):
    return job.command.replace("python", shlex.quote(sys.executable), 1)


def shards_of(job):
    count = compute_of(job).shards if job.meta.get("shards") else 1
    folder = f"work/shards/{job.name}/{markers.path(job).stem}"
    return [f"{folder}/{shard}" for shard in range(count) if count > 1]


# A model job takes all cores, as under DVC. So none are oversubscribed, and sums are split among
# the same threads, which gives the same bits. But on one machine, those of a sweep go side by side.
# The executor is not known until the rules have been read.
@cache
def side_by_side():
    is_local = workflow.is_main_process and workflow.local_exec
    return share_of_cores(graph.jobs, workflow.cores) if is_local else (1, workflow.cores)


def on_its_share(job):
    at_once, threads = side_by_side()
    # Snakemake would hand out a share of --cores, which may be more than the machine has.
    return f"OMP_NUM_THREADS={threads} " * (at_once > 1) + command_of(job)


# The shards of a job do its parts side by side, and leave it only to put them together.
rule shard:
    input:
        lambda wildcards: markers_of(graph.upstream(jobs[wildcards.job])),
    output:
        temp(touch("work/shards/{job}/{marker}/{shard}")),
    params:
        command=lambda wildcards: command_of(jobs[wildcards.job]),
    threads: lambda wildcards: max(1, workflow.cores // compute_of(jobs[wildcards.job]).shards)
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
            command=lambda wildcards, job=job: on_its_share(job),
        threads: (lambda wildcards: workflow.cores // side_by_side()[0]) if job.meta.get("all_cores") else 1
        shell:
            "{params.command}"


# A profile names the jobs of the main run, and a sweep's take after them.
rules_by_name = {made.name: made for made in workflow.rules}
for job in jobs.values():
    if original := job.original or (job.runs and "score"):
        like = rules_by_name[original.replace("every_bin", "greedy")]
        for name in like.resources.keys() - {"_cores"}:
            rules_by_name[job.name].resources[name] = like.resources[name]

# A profile states the GPUs of one process, and params.yaml how many processes train.
for name, made in rules_by_name.items():
    trains = name in jobs and "trains" in jobs[name].meta
    compute = compute_of(jobs[name]) if trains else settings.compute
    each = made.resources.get("gpu").value or 0
    gpus = each * (compute.devices if trains else 1) if config.get("gpus", True) else 0
    if trains and compute.nodes > 1:
        # As an `mpi` job it is started once, and itself starts the nodes. Unlike `gpu`, which
        # Slurm may spread unevenly, `gres` counts for each node.
        nodes = {"mpi": "srun", "nodes": compute.nodes, "tasks": compute.nodes, "tasks_per_gpu": 0}
        made.resources.update(nodes | {"gpu": 0} | ({"gres": f"gpu:{gpus}"} if gpus else {}))
    elif each:
        made.resources.update({"gpu": gpus, "nodes": 1})
