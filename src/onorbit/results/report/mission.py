"""The report's tables of requirements and phases."""

from onorbit.results.report.markup import Badge, Cell, Table
from onorbit.results.run_info import Outcome


def requirements_table(outcome: Outcome) -> Table:
    rows: list[list[Cell]] = [
        [Badge(one.status, one.status), one.name, one.demand, *("" if n is None else n for n in (one.value, one.time))]
        for one in sorted(outcome.verdicts, key=lambda verdict: verdict.status == "passed")
    ]
    return Table("Requirements", ("Result", "Name", "Demand", "Worst", "At (s)"), rows)


def phases_table(outcome: Outcome) -> Table:
    rows: list[list[Cell]] = []
    for number, span in enumerate(outcome.phases, 1):
        end = outcome.end_time if span.end is None else span.end
        rows.append([str(number), span.name, span.start, end, end - span.start])
    return Table("Phases", ("In the plots", "Phase", "From (s)", "To (s)", "Length (s)"), rows)
