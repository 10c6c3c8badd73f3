"""Show the table of the repetitions that have finished so far. It is no job, and writes nothing."""

from stages.markers import Markers
from stages.programs.pipeline import PIPELINE, RUNS
from stages.resume import folder_for
from stages.runner import plain_errors
from tether.programs.records import Shelf
from tether.programs.results import Results
from tether.programs.trials import trials_of


def main() -> None:
    """Look where the search stage keeps its work."""
    graph, trials = PIPELINE.graph(stated := PIPELINE.stated()), trials_of(stated)
    job = graph.leading_to([RUNS])[-1]
    shelf = Shelf(folder_for(job.name, Markers(graph).resume_key(job)))
    if records := shelf.records(filter(shelf.has, trials)):
        print(Results(records).markdown)
    print(f"{len(records):,} of {len(trials):,} searches are done.")


if __name__ == "__main__":
    with plain_errors():
        main()
