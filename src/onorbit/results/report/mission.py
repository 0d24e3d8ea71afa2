"""The report's verdict on the mission, and its tables of requirements and phases."""

from onorbit.results.report.loads import physical_mark
from onorbit.results.report.markup import Badge, Cell, Table
from onorbit.results.run_info import Outcome


def status_badges(outcome: Outcome) -> list[Badge]:
    """Only a run with nothing amiss is called completed."""
    own = Badge(outcome.status, outcome.status)
    if outcome.passed and not outcome.unfinished_phase:
        return [own]
    mission = Badge("mission incomplete", "unfinished") if outcome.passed else Badge("mission failed", "failed")
    return [mission] if outcome.status == "completed" else [own, mission]


def requirements_table(outcome: Outcome) -> Table:
    has_marks = not all(one.physical for one in outcome.verdicts)
    rows: list[list[Cell]] = [
        [Badge(one.status, one.status), one.name, one.demand, *("" if n is None else n for n in (one.value, one.time))]
        + [physical_mark(one.physical)] * has_marks
        for one in sorted(outcome.verdicts, key=lambda verdict: verdict.status == "passed")
    ]
    if outcome.unfinished_phase and outcome.passed:
        demand = "its `until`, which the run was cut too short to meet"
        rows.insert(0, [Badge("incomplete", "unfinished"), outcome.unfinished_phase, demand, *[""] * (2 + has_marks)])
    return Table("Requirements", ("Result", "Name", "Demand", "Worst", "At (s)", *[""] * has_marks), rows)


def phases_table(outcome: Outcome) -> Table:
    rows: list[list[Cell]] = []
    for number, span in enumerate(outcome.phases, 1):
        end = outcome.end_time if span.end is None else span.end
        rows.append([str(number), span.name, span.start, end, end - span.start])
    return Table("Phases", ("In the plots", "Phase", "From (s)", "To (s)", "Length (s)"), rows)
