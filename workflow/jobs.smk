import shlex

from stages.check import check
from stages.graph import Graph
from stages.markers import Markers
from stages.params import PARAMS, load_params, read_yaml
from tether.errors import TetherError

try:
    sections = check(load_params())
except TetherError as error:
    sys.exit(f"Error: {error}")

graph = Graph(read_yaml(PARAMS), sections)
jobs = [job for job in graph.jobs if not job.meta.get("gate")]
markers = Markers(graph)
if workflow.is_main_process:
    markers.reconcile()


def markers_of(some_jobs):
    return [str(markers.path(job)) for job in some_jobs]


for job in jobs:

    rule:
        name:
            job.name
        input:
            markers_of(graph.upstream(job)),
        output:
            markers_of([job]),
        params:
            command=job.command.replace("python", shlex.quote(sys.executable), 1),
        # A model job takes all cores, as under DVC. So none are oversubscribed, and sums
        # are split among the same threads, which gives the same bits.
        threads: workflow.cores if job.meta.get("all_cores") else 1
        shell:
            "{params.command}"
