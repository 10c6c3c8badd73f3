import atexit
import shlex
from contextlib import ExitStack
from functools import cache, partial

from stages.check import check
from stages.jobs import MARKERS
from stages.locks import whole_project
from stages.markers import Markers
from stages.params import PARAMS, checked_params, checked_variants, read_yaml
from stages.pipelines import FURTHER, pipeline_of
from stages.schedule import share_of_cores
from stages.sweep import whole_graph
from tether.errors import TetherError

SUMMARIZATION = "summarization"
FURTHER_TASKS = {file.parent.name: read_yaml(file)["stages"] for file in FURTHER.glob("*/dvc.yaml")}


def checked_graph(task):
    if task == SUMMARIZATION:
        stated = read_yaml(PARAMS)
        check(checked_params(stated), checked_variants(stated))
        return whole_graph(stated)
    pipeline = pipeline_of(task)
    graph = pipeline.graph(stated := pipeline.stated())
    pipeline.expand(stated)
    return graph


# A further task is imported, and its settings are read, only once one of its rules is wanted.
@cache
class Plan:
    def __init__(self, task):
        try:
            self.graph = checked_graph(task)
        except TetherError as error:
            sys.exit(f"Error: {error}")
        self.jobs = {job.name: job for job in self.graph.jobs if not job.meta.get("gate")}
        self.markers = Markers(self.graph)
        if workflow.is_main_process:
            self.markers.reconcile()

    def markers_of(self, some_jobs):
        return [str(self.markers.path(job)) for job in some_jobs]

    def markers_before(self, name):
        return self.markers_of(self.graph.upstream(self.jobs[name]))

    def shards_of(self, name):
        job = self.jobs[name]
        count = job.compute.shards if job.meta.get("shards") else 1
        folder = f"work/shards/{name}/{self.markers.path(job).stem}"
        return [f"{folder}/{shard}" for shard in range(count) if count > 1]

    def command_of(self, name):
        return self.jobs[name].command.replace("python", shlex.quote(sys.executable), 1)


# The rules of summarization follow from its settings, which need not be valid for another task.
# Snakemake does not tell a Snakefile its targets.
is_other_task = any(word.startswith(f"{task}_") for word in sys.argv for task in FURTHER_TASKS)
jobs = {} if is_other_task and "eval_all" not in sys.argv else Plan(SUMMARIZATION).jobs
# By task and name, each rule's marker and `meta`.
declared = {}
if jobs:
    marker_of = Plan(SUMMARIZATION).markers.path
    declared[SUMMARIZATION] = {name: (marker_of(job), job.meta) for name, job in jobs.items()}
for task, stages in FURTHER_TASKS.items():
    metas = {name: stage.get("meta", {}) for name, stage in stages.items()}
    declared[task] = {
        name: (MARKERS / name / "{marker}.done", meta)
        for name, meta in metas.items()
        if not meta.get("gate")
    }


onstart:
    locks = ExitStack()
    atexit.register(locks.close)
    try:
        locks.enter_context(whole_project())
    except TetherError as error:
        sys.exit(f"Error: {error}")


# All of them, as Snakemake does not rebuild what is missing in the middle.
def all_markers(task, wildcards):
    return Plan(task).markers_of(Plan(task).jobs.values())


# A model job takes all cores, as under DVC. So none are oversubscribed, and sums are split among
# the same threads, which gives the same bits. But on one machine, those of a sweep go side by side.
# The executor is not known until the rules have been read.
@cache
def side_by_side(task):
    is_local = workflow.is_main_process and workflow.local_exec
    return share_of_cores(Plan(task).graph.jobs, workflow.cores) if is_local else (1, workflow.cores)


def on_its_share(task, name):
    at_once, threads = side_by_side(task)
    # Snakemake would hand out a share of --cores, which may be more than the machine has.
    return f"OMP_NUM_THREADS={threads} " * (at_once > 1) + Plan(task).command_of(name)


def add_rules(task):
    # The shards of a job do its parts side by side, and leave it only to put them together.
    rule:
        name:
            "shard" if task == SUMMARIZATION else f"{task}_shard"
        input:
            lambda wildcards: Plan(task).markers_before(wildcards.job),
        output:
            temp(touch("work/shards/{job}/{marker}/{shard}")),
        wildcard_constraints:
            job="|".join(declared[task]),
        params:
            command=lambda wildcards: Plan(task).command_of(wildcards.job),
        threads: lambda wildcards: max(1, workflow.cores // Plan(task).jobs[wildcards.job].compute.shards)
        shell:
            "{params.command} --shard={wildcards.shard}"

    for name, (marker, meta) in declared[task].items():

        rule:
            name:
                name
            input:
                lambda wildcards, name=name: Plan(task).markers_before(name),
                lambda wildcards, name=name: Plan(task).shards_of(name),
            output:
                str(marker),
            params:
                command=lambda wildcards, name=name: on_its_share(task, name),
            threads: (lambda wildcards: workflow.cores // side_by_side(task)[0]) if meta.get("all_cores") else 1
            shell:
                "{params.command}"


for task in declared:
    add_rules(task)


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
    compute = jobs[name].compute if trains else None
    each = made.resources.get("gpu").value or 0
    gpus = each * (compute.devices if trains else 1) if config.get("gpus", True) else 0
    if trains and compute.nodes > 1:
        # As an `mpi` job it is started once, and itself starts the nodes. Unlike `gpu`, which
        # Slurm may spread unevenly, `gres` counts for each node.
        nodes = {"mpi": "srun", "nodes": compute.nodes, "tasks": compute.nodes, "tasks_per_gpu": 0}
        made.resources.update(nodes | {"gpu": 0} | ({"gres": f"gpu:{gpus}"} if gpus else {}))
    elif each:
        made.resources.update({"gpu": gpus, "nodes": 1})
