"""The report's tables of requirements and phases."""

from collections.abc import Iterator

from onorbit.results.report.sections import Table
from onorbit.results.run_info import Outcome


def mission_tables(outcome: Outcome) -> Iterator[Table]:
    if outcome.verdicts:
        rows: list[tuple[str | float, ...]] = [
            (
                one.status,
                one.name,
                one.demand,
                "" if one.value is None else one.value,
                "" if one.time is None else one.time,
            )
            for one in sorted(outcome.verdicts, key=lambda verdict: verdict.status == "passed")
        ]
        yield Table("Requirements", ("Result", "Name", "Demand", "Worst", "At (s)"), rows)
    if outcome.phases:
        ends = [outcome.end_time if span.end is None else span.end for span in outcome.phases]
        rows = [(span.name, span.start, end, end - span.start) for span, end in zip(outcome.phases, ends, strict=True)]
        yield Table("Phases", ("Phase", "From (s)", "To (s)", "Length (s)"), rows)
