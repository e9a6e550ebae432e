"""The program's JSON as objects. Every field passes through; the annotations name the usual ones.

Times are seconds, sizes bytes, and rates bytes a second.
"""

from __future__ import annotations

import html
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Iterable, Mapping, Sequence

from ._program import call

if TYPE_CHECKING:
    import pandas


class Record(dict[str, Any]):
    """A JSON object, whose fields are also attributes."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        unfinished = self.get("status", "ok") != "ok"
        why = f"; it is {self['status']}: {self.get('message')}" if unfinished else ""
        raise AttributeError(f"this result has no field {name!r}{why}")

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self]


class Run(Record):
    """One point of a study. A run whose status is not "ok" has a `message` and no figures."""

    variant: str
    params: Record
    status: str
    gpus: int
    ranks: int
    time_s: float
    busbw_bytes_per_s: float
    cost_usd: float
    total_cost_usd: float
    usd_per_million_tokens: float
    method: str
    limited_by: str
    flows: list[Record]
    packets: Record
    jobs: list[Record]
    trace: Record


class Fabric(Record):
    params: Record
    type: str
    gpus: int
    switches: int
    bisection_bytes_per_s: float
    cost_usd: float
    power_w: float


class Case(Record):
    """One table of measurements, against its predictions."""

    name: str
    source: str
    used_in_fit: bool
    median_error: float
    worst_error: float
    points: list[Record]


def _cells(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested objects become dotted columns. A list of objects is no cell, but warnings are."""
    cells: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            cells.update(_cells(value, f"{prefix}{name}."))
        elif not isinstance(value, list) or not any(isinstance(each, dict) for each in value):
            cells[prefix + name] = value
    return cells


def _row(record: Mapping[str, Any]) -> dict[str, Any]:
    point = {name: record[name] for name in ("variant",) if name in record}
    point.update(record.get("params", {}))
    fields = _cells({name: value for name, value in record.items() if name != "params"})
    for job in record.get("jobs", []):
        fields.update(_cells(job, f"jobs.{job['name']}."))
        del fields[f"jobs.{job['name']}.name"]
    return {**point, **fields, **point, "warnings": " ".join(_codes(record))}


def _codes(record: Mapping[str, Any]) -> list[str]:
    codes = record.get("warning_codes") or [each["code"] for each in record.get("warnings", [])]
    return list(dict.fromkeys(codes))


def _frame(rows: Iterable[Mapping[str, Any]]) -> pandas.DataFrame:
    import pandas

    return pandas.DataFrame(list(rows))


class _Reported(Record):
    """A result that has a page."""

    #: What `fabricsim report` reads, by relative path: one file, or the files of one folder.
    _files: dict[Path, bytes]
    _options: Sequence[str] = ()

    def report_html(self) -> str:
        """The report, as one self-contained page."""
        with tempfile.TemporaryDirectory() as scratch:
            for name, contents in self._files.items():
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).write_bytes(contents)
            source = next(iter(self._files)).parts[0]
            page = Path(scratch, "page.html")
            words = ["report", source, "--out", str(page), *self._options]
            if error := call(words, folder=scratch).error:
                raise error
            return page.read_text(encoding="utf-8", errors="replace")

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        return (
            '<iframe sandbox="allow-scripts allow-downloads" title="fabricsim report" '
            'style="width: 100%; height: 720px; border: 0" '
            f'srcdoc="{html.escape(self.report_html())}"></iframe>'
        )


class Study(_Reported):
    """What `run` gives."""

    name: str
    runs: list[Run]

    def __init__(self, fields: Mapping[str, Any]) -> None:
        super().__init__(fields, runs=[Run(each) for each in fields["runs"]])

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each run: its variant, its swept keys, its results and its warnings' codes.

        Each of several jobs has columns of its own, such as `jobs.NAME.slowdown`.
        """
        return _frame(map(_row, self.runs))

    def __repr__(self) -> str:
        return f"<Study {self.name!r}, runs: {len(self.runs)}>"


class Design(_Reported):
    """What `design` gives. With several workloads, a run has one for each in `workloads`."""

    recommendation: str
    choice: Run | None
    fastest: Run | None
    front: list[Run]
    candidates: int
    simulated: int

    _page: bytes

    def __init__(self, fields: Mapping[str, Any]) -> None:
        named = ("choice", "fastest", "next_cheaper", "next_dearer")
        runs = {name: fields[name] and Run(fields[name]) for name in named}
        super().__init__(fields, front=[Run(each) for each in fields["front"]], **runs)

    def report_html(self) -> str:
        """The report, as one self-contained page."""
        return self._page.decode(errors="replace")

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each design on the front, cheapest first."""
        return _frame(map(_row, self.front))

    def __repr__(self) -> str:
        return f"<Design: {self.recommendation}>"


class Inspection(Record):
    """What `inspect` gives."""

    fabrics: list[Fabric]

    def __init__(self, fields: Mapping[str, Any]) -> None:
        super().__init__(fields, fabrics=[Fabric(each) for each in fields["fabrics"]])

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each fabric."""
        return _frame(map(_row, self.fabrics))


class Comparison(_Reported):
    """What `calibrate` and `validate` give. Errors are shares: 0.05 is 5%."""

    median_error: float
    worst_error: float
    cases: list[Case]

    def __init__(self, fields: Mapping[str, Any]) -> None:
        super().__init__(fields, cases=[Case(each) for each in fields["cases"]])

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each measured point, with the fields and warnings of its case."""
        return _frame(
            {**_row(case), **_cells(point)} for case in self.cases for point in case.points
        )

    def __repr__(self) -> str:
        return f"<Comparison, cases: {len(self.cases)}>"
