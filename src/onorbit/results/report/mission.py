"""The report's verdict on a run, and its tables of requirements."""

from collections.abc import Mapping
from html import escape

from onorbit.base.errors import list_names
from onorbit.base.verdicts import NOT_PHYSICAL, Grade, failed_names, grade_of, status_of
from onorbit.results.report.loads import physical_mark
from onorbit.results.report.markup import Badge, Cell, Table, number_text, seconds_text
from onorbit.results.run_info import Outcome
from onorbit.results.verification import Verification

_NO_OUTCOME = "The run was killed, or was still going when this was written."
_OPENINGS = {"failed": "The mission failed on", "untested": "It did not test", "incomplete": "It is too early to judge"}


def verdict_of(
    outcome: Outcome | None, variants: Mapping[str, Outcome | None], verification: Verification | None
) -> tuple[Grade, str]:
    """Return the one verdict, and a paragraph of HTML that says why. Of a variant, only how its run ended counts."""
    grades: list[Grade] = [grade_of(outcome) if outcome else "incomplete"]
    reasons = [_ending(outcome), *_findings(outcome)] if outcome else [_NO_OUTCOME]
    for name, other in variants.items():
        if other is None or other.status in ("failed", "interrupted"):
            grades.append("failed" if other and other.status == "failed" else "incomplete")
            reasons.append(f"In the variant “{name}”: {_ending(other) if other else _NO_OUTCOME}")
        elif failures := [f"“{each}”" for each in failed_names(other)]:
            reasons.append(f"For comparison, the variant “{name}” fails on {list_names(failures)}.")
    if verification and verification.disagreements:
        grades.append("failed")
        reasons.append("The result depends on the tolerance.")
    grade = min(grades, key=("failed", "incomplete", "passed").index)
    return grade, f'<p class="reason {grade}">{escape(" ".join(reasons))}</p>'


def _ending(outcome: Outcome) -> str:
    when = f"at {outcome.end_time:,.10g} s"
    if outcome.status == "completed":
        return f"The run ended {when}."
    verb = "was interrupted" if outcome.status == "interrupted" else outcome.status
    return f"The run {verb} {when}: {outcome.reason.rstrip('.')}."


def _findings(outcome: Outcome) -> list[str]:
    findings = []
    for status, opening in _OPENINGS.items():
        if names := list(
            dict.fromkeys(f"“{one.name}”" for one in outcome.verdicts if status_of(one, outcome) == status)
        ):
            findings.append(f"{opening} {list_names(names)}.")
    if outcome.unfinished_phase and grade_of(outcome) == "incomplete":
        findings.append(f"The phase “{outcome.unfinished_phase}” was not finished.")
    if grade_of(outcome) == "passed":
        count = len(outcome.verdicts)
        met = "Its one requirement was met." if count == 1 else f"All {count} requirements were met."
        findings.append(met if count else "It has no requirements.")
    return findings


def requirements_table(outcome: Outcome) -> Table:
    rows: list[list[Cell]] = []
    for one in sorted(outcome.verdicts, key=lambda verdict: (*_OPENINGS, "passed").index(status_of(verdict, outcome))):
        status, time = status_of(one, outcome), "" if one.time is None else seconds_text(one.time)
        worst = "" if one.value is None else one.value
        rows.append([Badge(status, status), one.name, one.demand, worst, time, physical_mark(one.physical)])
    if outcome.unfinished_phase and (outcome.passed or grade_of(outcome) == "incomplete"):
        demand = "its `until`, which the run was cut too short to meet"
        rows.insert(0, [Badge("incomplete", "incomplete"), outcome.unfinished_phase, demand, "", "", ""])
    return Table("Requirements", ("Result", "Name", "Demand", "Worst", "At (s)", ""), rows)


def compared_requirements_table(outcomes: Mapping[str, Outcome]) -> Table:
    """A column for each run has its results and worst values."""
    cells: dict[str, dict[str, Badge]] = {}  # by requirement and run
    for run, outcome in outcomes.items():
        for one in outcome.verdicts:
            status = status_of(one, outcome)
            worst = "" if one.value is None else f": {number_text(one.value)}"
            mark = f" ({NOT_PHYSICAL})" * (not one.physical)
            cells.setdefault(one.name, {})[run] = Badge(f"{status}{worst}{mark}", status)
    rows: list[list[Cell]] = [[name, *(own.get(run, "") for run in outcomes)] for name, own in cells.items()]
    return Table("Requirements and their worst values in each variant", ("Name", *outcomes), rows, has_wide_cells=True)
