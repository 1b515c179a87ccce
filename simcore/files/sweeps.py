"""A sweep's folder: what it is, a small file for each finished combination, and the final results."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from simcore.disk.atomic import explained, make_folder, write_text, writing
from simcore.disk.csv_text import line, marker
from simcore.disk.json_file import Record, read_json
from simcore.errors import InputError
from simcore.experiments import find
from simcore.export.runs import FIGURE_FORMATS, write_drawing
from simcore.figure.results import Result, ResultKey
from simcore.files.lectures import MAX_BYTES
from simcore.sweeps.grid import Point, Sweep
from simcore.sweeps.plot import about_lacking, sweep_caption, sweep_panels
from simcore.teaching.lecture import Scene
from simcore.teaching.outcome import defined
from simcore.teaching.staging import Staging
from simcore.theory.predictions import Theory

FORMAT, POINT_FORMAT, VERSION = "betahat-sweep", "betahat-sweep-point", 1
DEFINITION, RESULTS = "sweep.json", "results.csv"
_FIGURES = tuple(f"figure.{kind}" for kind in FIGURE_FORMATS)


def read_sweep(folder: Path) -> Sweep:
    record = read_json(folder / DEFINITION, FORMAT, VERSION, MAX_BYTES)
    varied = Record(record.get("vary", dict), "vary")
    setup = find(record.get("experiment", str)).setup(record.get("settings", dict))
    return Sweep.of(setup, {key: ",".join(map(str, varied.get(key, list))) for key in varied.fields})


def find_sweep(folder: Path) -> Path:
    """The folder itself if it holds a sweep, or else the one inside it that was worked on last."""
    with explained("read", folder):
        found = list(folder.glob(DEFINITION)) or list(folder.glob(f"*/{DEFINITION}"))
        if not found:
            raise InputError(f"{folder} holds no sweep.")
        return max((path.parent for path in found), key=lambda own: max(p.stat().st_mtime for p in own.iterdir()))


class SweepFolder:
    def __init__(self, path: Path, sweep: Sweep) -> None:
        self.path, self.sweep = path, sweep
        self._keys: dict[str, ResultKey] = {}  # of the results that have been read, by name

    def _point_path(self, index: int) -> Path:
        return self.path / "points" / f"{index}.json"

    def open(self) -> dict[int, Point]:
        """Returns the combinations that are already done. Refuses a folder that holds another sweep."""
        setup, params = self.sweep.setup, self.sweep.setup.params
        fingerprint = Scene("", self.sweep.setup_at(0), 1, Staging()).draws_here()
        with explained("read", self.path):
            started = (self.path / DEFINITION).exists()
            if not started and any(self.path.glob("points/*.json")):
                raise InputError(f"{self.path} holds parts of a sweep but no {DEFINITION}. Choose another folder.")
            if not started and (taken := [name for name in (RESULTS, *_FIGURES) if (self.path / name).exists()]):
                raise InputError(f"The sweep would replace {self.path / taken[0]}. Choose another folder.")
        make_folder(self.path / "points")
        if not started:
            definition = {
                "format": FORMAT,
                "version": VERSION,
                "experiment": setup.experiment.name,
                "settings": {key: param.dump(setup[key]) for key, param in params.items()},
                "vary": {key: list(map(params[key].dump, values)) for key, values in self.sweep.varied.items()},
                "fingerprint": fingerprint,
            }
            write_text(self.path / DEFINITION, json.dumps(definition, indent=2) + "\n")
            return {}
        if not self.sweep.is_like(read_sweep(self.path)):
            raise InputError(f"{self.path} holds a sweep with other settings. Choose another folder.")
        if read_json(self.path / DEFINITION, FORMAT, VERSION, MAX_BYTES).text("fingerprint", 64) != fingerprint:
            raise InputError(f"The sweep in {self.path} was begun with other random numbers, probably another NumPy.")
        points = {}
        for index in range(len(self.sweep)):
            with suppress(InputError, KeyError, TypeError, ValueError):  # what is missing or damaged is run again
                points[index] = self._read_point(index)
        return points

    def _read_point(self, index: int) -> Point:
        def number(value: Any) -> float:
            return math.nan if value is None else float(value)

        record = read_json(self._point_path(index), POINT_FORMAT, VERSION, 10**6)
        reasons = Record(record.get("no_theory", dict, {}), "no_theory")
        results = []
        for name, value, error, predicted, kind, count in record.get("results", list):
            theory = Theory(defined(number(predicted)), kind, reasons.text(str(name), 200))
            if str(name) not in self._keys:
                self._keys |= self.sweep.keys_at(index)
            results.append(Result(self._keys[str(name)], "", number(value), number(error), theory, int(count)))
        return results

    def keep(self, index: int, point: Point) -> None:
        reasons = {result.name: result.theory.why for result in point if result.theory.why}
        fields = {"format": POINT_FORMAT, "version": VERSION, "results": list(map(_row, point)), "no_theory": reasons}
        write_text(self._point_path(index), json.dumps(fields))

    def finish(self, points: Mapping[int, Point], shown: Sequence[str]) -> str:
        """Returns a message if estimates are lacking, or a character could not be printed."""
        from simcore.figure.printing.sheet import draw_panels

        sweep, params = self.sweep, self.sweep.setup.params
        with writing(self.path / RESULTS) as file:
            texts = [*sweep.varied, *sweep.titles, *(value for values in sweep.varied.values() for value in values)]
            file.write(
                marker(texts) + line([*sweep.varied, "result", "value", "mc_se", "theory", "theory_kind", "count"])
            )
            for index in sorted(points):
                values = [params[key].dump(value) for key, value in sweep.combinations[index].items()]
                lead = [str(value).lower() if isinstance(value, bool) else value for value in values]
                file.writelines(line([*lead, *_row(result)]) for result in points[index])
        lacking = about_lacking(sweep, points)
        caption = f"{lacking} {sweep_caption(sweep)}".strip()
        draw = partial(draw_panels, sweep.setup.question, sweep_panels(sweep, points, shown), caption)
        return f"{lacking} {max([write_drawing(draw, self.path / name) for name in _FIGURES], key=len)}".strip()


def _row(result: Result) -> list[Any]:
    return [
        result.name,
        defined(result.value),
        defined(result.mc_se),
        defined(result.theory.value),
        result.theory.kind,
        result.count,
    ]
