"""The lecture file. docs/lectures.md describes the format; a change to it needs a new version and a migration."""

import json
from pathlib import Path
from typing import Any

from betahat_resources import FOLDER
from simcore.errors import InputError
from simcore.experiment import MAX_M, Experiment, Setup
from simcore.experiments import find
from simcore.files.atomic import write_text
from simcore.files.json_file import Record, read_json
from simcore.lecture import MAX_SCENES, MAX_TEXT, MAX_TITLE, Lecture, Scene
from simcore.staging import MAX_PINS, Pin, Staging

FORMAT, VERSION = "betahat-lecture", 1
MAX_BYTES = 200_000_000


def shipped() -> list[tuple[str, Path]]:
    """Titles and files."""
    paths = sorted((FOLDER / "lectures").glob("*.json"))
    return [(json.loads(path.read_bytes())["title"], path) for path in paths]


class _Writer:
    """A setting that embeds data is written once, under "data", however many scenes use it."""

    def __init__(self) -> None:
        self.embedded: list[Any] = []
        self.data: list[Any] = []

    def run(self, setup: Setup, m: int) -> dict[str, Any]:
        settings = {}
        for param in setup.experiment.params:
            value = setup[param.key]
            if value not in self.embedded and isinstance(dumped := param.dump(value), dict):
                self.embedded.append(value)
                self.data.append(dumped)
            settings[param.key] = {"data": self.embedded.index(value)} if value in self.embedded else dumped
        return {"settings": settings, "seed": setup["seed"], "m": m, "target": setup.goal}

    def scene(self, scene: Scene) -> dict[str, Any]:
        return {
            "title": scene.title,
            "question": scene.staging.question,
            "answer": scene.staging.answer,
            "experiment": scene.setup.experiment.name,
            **self.run(scene.setup, scene.m),
            "pins": [self.run(pin.setup, pin.m) for pin in scene.staging.pins],
            "panels": list(scene.staging.panels),
            "fingerprint": scene.fingerprint,
        }


def lecture_text(lecture: Lecture) -> str:
    writer = _Writer()
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "title": lecture.title,
        "scenes": list(map(writer.scene, lecture.scenes)),
    }
    head = json.dumps(fields, indent=2, ensure_ascii=False).removesuffix("\n}")
    # One line for each data set, so that the scenes stay readable.
    data = ",".join("\n    " + json.dumps(entry, ensure_ascii=False, separators=(",", ":")) for entry in writer.data)
    return f'{head},\n  "data": [{data}]\n}}\n'


def write_lecture(lecture: Lecture, path: Path) -> None:
    text = lecture_text(lecture)
    if len(text.encode()) > MAX_BYTES:
        raise InputError(f"With its data this lecture is larger than the limit of {MAX_BYTES // 10**6} MB.")
    write_text(path, text)


class _Reader:
    def __init__(self, data: list[Any]) -> None:
        self._data = data
        self._parsed: dict[tuple[str, int], Any] = {}

    def _value(self, experiment: Experiment, key: str, value: object) -> object:
        if not isinstance(value, dict) or key not in experiment.all_params:
            return value
        index = Record(value, f"the setting {key}").get("data", int)
        if not 0 <= index < len(self._data):
            raise InputError(f"The setting {key} refers to data that the file does not hold.")
        if (key, index) not in self._parsed:
            self._parsed[key, index] = experiment.all_params[key].parse(self._data[index])
        return self._parsed[key, index]

    def run(self, experiment: Experiment, record: Record) -> Pin:
        settings = {key: self._value(experiment, key, value) for key, value in record.get("settings", dict).items()}
        record.number("m", 1, MAX_M)
        m = record.get("m", int)
        return Pin(
            experiment.setup(settings | {"seed": record.get("seed", int), "m": max(m, record.get("target", int, m))}), m
        )

    def scene(self, record: Record) -> Scene:
        experiment = find(record.get("experiment", str))
        shown = self.run(experiment, record)
        pins = tuple(self.run(experiment, Record(pin, "a pin")) for pin in record.items("pins", MAX_PINS))
        question, answer = (record.text(key, MAX_TEXT) for key in ("question", "answer"))
        staging = Staging(pins, panels=tuple(map(str, record.items("panels", 20))), question=question, answer=answer)
        return Scene(record.text("title", MAX_TITLE), shown.setup, shown.m, staging, record.text("fingerprint", 64))


def read_lecture(path: Path) -> Lecture:
    record = read_json(path, FORMAT, VERSION, MAX_BYTES)
    reader, scenes = _Reader(record.get("data", list, [])), []
    record.get("scenes", list)
    for number, scene in enumerate(record.items("scenes", MAX_SCENES), start=1):
        try:
            scenes.append(reader.scene(Record(scene, "the scene")))
        except InputError as error:
            raise InputError(f"{path.name}, scene {number}: {error}") from None
    return Lecture(record.text("title", MAX_TITLE), tuple(scenes))
