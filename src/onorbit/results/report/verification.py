"""The report's section on how far the answers moved at a tighter tolerance."""

from html import escape

from onorbit.results.report.markup import Cell, Table, table_html
from onorbit.results.verification import Verification


def verification_html(found: Verification) -> str:
    caption = (
        f"The run was repeated with a tolerance of {found.tighter_tolerance:g} in place of {found.tolerance:g}. "
        "How far a number moved estimates its error from stepping. It says nothing of errors in the model."
    )
    changes = "".join(f'<div class="reason failed">{escape(line)}</div>' for line in found.disagreements)
    requirements: list[list[Cell]] = [
        [name, "no value" if moved is None else moved] for name, moved in found.requirements.items()
    ]
    states: list[list[Cell]] = [[name, moved, found.units[name]] for name, moved in found.states.items()]
    tables = (
        Table("Worst values of requirements", ("Requirement", "Moved by"), requirements),
        Table("Final states", ("State", "Moved by", "Unit"), states),
    )
    return f"<p>{caption}</p>{changes}{''.join(map(table_html, tables))}"
