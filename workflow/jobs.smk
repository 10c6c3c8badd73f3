import shlex

from stages.graph import Graph
from stages.markers import Markers
from stages.params import PARAMS, load_params, read_yaml
from tether.errors import TetherError

try:
    load_params()
except TetherError as error:
    sys.exit(f"Error: {error}")

graph = Graph(read_yaml(PARAMS))
markers = Markers(graph)
if workflow.is_main_process:
    markers.reconcile()


def marker(job):
    return str(markers.path(job))


for job in graph.jobs:

    rule:
        name:
            job.name
        input:
            [marker(other) for other in markers.causes(job)],
            [ancient(marker(other)) for other in graph.jobs if other.meta.get("gate") and other is not job],
        output:
            marker(job),
        # A model job takes all cores, as under DVC. So none are oversubscribed, and sums
        # are split among the same threads, which gives the same bits.
        threads: workflow.cores if job.meta.get("all_cores") else 1
        shell:
            job.command.replace("python", shlex.quote(sys.executable), 1)
