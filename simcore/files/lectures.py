"""The lecture file. docs/lectures.md describes the format; a change to it needs a new version and a migration."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from betahat_resources import FOLDER
from simcore.disk.atomic import read_bytes, writing
from simcore.disk.json_file import Record, parse_json
from simcore.engine.cancellation import part_of_progress, report_progress
from simcore.errors import InputError
from simcore.experiments import find
from simcore.experiments.setup import MAX_M, Experiment, Setup
from simcore.teaching.lecture import MAX_NOTES, MAX_POINTS, MAX_SCENES, MAX_TEXT, MAX_TITLE, Lecture, Scene
from simcore.teaching.staging import MAX_PINS, Pin, Staging
from simcore.teaching.story import names_from
from simcore.theory.laws import ChosenLaw

FORMAT, VERSION = "betahat-lecture", 1
MAX_BYTES = 200_000_000
_RUN = ("settings", "seed", "m", "target")
_SCENE = (*_RUN, "title", "question", "answer", "experiment", "pins", "panels", "fingerprint")
_OPTIONAL = ("key_setting", "private_notes", "names", "sample_first", "process_last")
_OF_A_LECTURE = ("for_students", "opening", "learnt")  # optional too
_AT_ONCE = 5000  # numbers; few enough that other threads keep their turn


class ChangedOnDisk(InputError):
    pass


class TooLarge(InputError):
    def __init__(self) -> None:
        super().__init__(
            f"With its data this lecture is larger than the limit of {MAX_BYTES // 10**6} MB, so it cannot be saved. "
            "Delete a scene that uses a large table."
        )


def shipped() -> list[tuple[str, Path]]:
    """Titles and files, in the order of a course."""
    paths = sorted((FOLDER / "lectures").glob("[0-9][0-9]-*.json"))
    return [(json.loads(path.read_bytes())["title"], path) for path in paths]


def _given(keys: Sequence[str], values: Sequence[object]) -> dict[str, object]:
    return {key: value for key, value in zip(keys, values, strict=True) if value}


class _Writer:
    """A setting that embeds data is written once, under "data", however many scenes use it."""

    def __init__(self) -> None:
        self.embedded: list[Any] = []
        self.data: list[Any] = []

    def run(self, setup: Setup, m: int) -> dict[str, Any]:
        settings = {}
        for param in setup.own_params:
            value = setup[param.key]
            if value not in self.embedded and isinstance(dumped := param.dump(value), dict):
                self.embedded.append(value)
                self.data.append(dumped)
            settings[param.key] = {"data": self.embedded.index(value)} if value in self.embedded else dumped
        return {"settings": settings, "seed": setup["seed"], "m": m, "target": setup.goal}

    def scene(self, scene: Scene) -> dict[str, Any]:
        staging = scene.staging
        optional = (staging.setting, scene.notes, dict(staging.names), staging.sample_first, staging.process_last)
        return {
            "title": scene.title,
            "question": scene.staging.question,
            "answer": scene.staging.answer,
            "experiment": scene.setup.experiment.name,
            **self.run(scene.setup, scene.m),
            "pins": [{**self.run(pin.setup, pin.m), **pin.unknown} for pin in scene.staging.pins],
            "panels": list(scene.staging.panels),
            "fingerprint": scene.fingerprint,
            **_given(_OPTIONAL, optional),
            **scene.unknown,
        }


def _compact(value: Any) -> Iterator[tuple[str, int]]:
    """JSON in pieces, each with how many items of a list it holds."""
    if isinstance(value, dict) and value:
        for index, (key, inner) in enumerate(value.items()):
            yield ("," if index else "{") + json.dumps(key, ensure_ascii=False) + ":", 0
            yield from _compact(inner)
        yield "}", 0
    elif isinstance(value, list) and value:
        for start in range(0, len(value), _AT_ONCE):
            items = value[start : start + _AT_ONCE]
            yield ("," if start else "[") + json.dumps(items, separators=(",", ":"))[1:-1], len(items)
        yield "]", 0
    else:
        yield json.dumps(value, ensure_ascii=False), 0


def _count(value: Any) -> int:
    return sum(map(_count, value.values())) if isinstance(value, dict) else len(value) if isinstance(value, list) else 0


def _pieces(lecture: Lecture) -> Iterator[bytes]:
    def encoded(text: str) -> bytes:
        return text.encode(errors="backslashreplace")  # which spells half a character as JSON does

    writer = _Writer()
    scenes = list(map(writer.scene, lecture.scenes))
    fields = {"format": FORMAT, "version": VERSION, "title": lecture.title, **lecture.unknown}
    fields |= _given(_OF_A_LECTURE, (lecture.for_students, lecture.opening, lecture.learnt)) | {"scenes": scenes}
    yield encoded(json.dumps(fields, indent=2, ensure_ascii=False).removesuffix("\n}") + ',\n  "data": [')
    entries = [
        {**entry, **lecture.unknown_of_data.get(value, {})}
        for value, entry in zip(writer.embedded, writer.data, strict=True)
    ]
    done, total = 0, max(sum(map(_count, entries)), 1)
    for index, entry in enumerate(entries):  # one line each, so that the scenes stay readable
        yield b",\n    " if index else b"\n    "
        for text, count in _compact(entry):
            report_progress((done := done + count) / total)
            yield encoded(text)
    yield b"]\n}\n"


def lecture_text(lecture: Lecture) -> str:
    return b"".join(_pieces(lecture)).decode()


def digest_of(path: Path) -> str:
    """Empty if there is no such file."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return ""


def write_lecture(lecture: Lecture, path: Path, replacing: str | None = None, limited: bool = True) -> str:
    """Returns the file's digest. Raises ChangedOnDisk if a file is there that lacks the digest `replacing`."""
    digest = hashlib.sha256()

    def check() -> None:
        if replacing is not None and digest_of(path) not in ("", replacing, digest.hexdigest()):
            raise ChangedOnDisk(f"{path.name} has been changed by another window or program.")

    with writing(path, binary=True, check=check) as file:
        for piece in _pieces(lecture):
            digest.update(piece)
            file.write(piece)
            if limited and file.tell() > MAX_BYTES:
                raise TooLarge
    return digest.hexdigest()


class _Reader:
    def __init__(self, data: list[Any]) -> None:
        self._data = data
        self._parsed: dict[tuple[str, int], Any] = {}
        self.unknown_of_data: dict[object, Mapping[str, Any]] = {}

    def _value(self, experiment: Experiment, key: str, value: object) -> object:
        param = next((param for param in experiment.params if param.key == key), None)
        if not (isinstance(value, dict) and param):
            return value
        index = Record(value, f"the setting {key}").get("data", int)
        if not 0 <= index < len(self._data):
            raise InputError(f"The setting {key} refers to data that the file does not hold.")
        if (key, index) not in self._parsed:
            entry = self._data[index]
            parsed = self._parsed[key, index] = param.parse(entry)
            if isinstance(entry, dict):
                known = (
                    ("law", "values")
                    if isinstance(parsed, ChosenLaw)
                    else ("title", "note", "columns", "codings", "row_numbers")
                )
                if unknown := Record(entry, "the data").unknown(*known):
                    self.unknown_of_data[parsed] = unknown
        return self._parsed[key, index]

    def run(self, experiment: Experiment, record: Record) -> Pin:
        settings = {key: self._value(experiment, key, value) for key, value in record.get("settings", dict).items()}
        record.number("m", 1, MAX_M)
        m = record.get("m", int)
        settings |= {"seed": record.get("seed", int), "m": max(m, record.get("target", int, m))}
        return Pin(experiment.setup(settings, saved=True), m, record.unknown(*_RUN))

    def scene(self, record: Record) -> Scene:
        experiment = find(record.get("experiment", str))
        shown = self.run(experiment, record)
        pins = tuple(self.run(experiment, Record(pin, "a pin")) for pin in record.items("pins", MAX_PINS))
        question, answer = (record.text(key, MAX_TEXT) for key in ("question", "answer"))
        panels, setting = tuple(map(str, record.items("panels", 20))), record.text("key_setting", MAX_TITLE)
        staging = Staging(
            pins,
            panels=panels,
            question=question,
            answer=answer,
            setting=setting,
            names=names_from(record.get("names", dict, {})),
            sample_first=record.get("sample_first", bool, False),
            process_last=record.get("process_last", bool, False),
        )
        return Scene(
            record.text("title", MAX_TITLE),
            shown.setup,
            shown.m,
            staging,
            record.text("fingerprint", 64),
            record.unknown(*_SCENE, *_OPTIONAL),
            record.text("private_notes", MAX_NOTES),
        )


def read_lecture(path: Path) -> Lecture:
    return read_with_digest(path)[0]


def read_with_digest(path: Path, limited: bool = True) -> tuple[Lecture, str]:
    content = read_bytes(path, MAX_BYTES if limited else None)
    with part_of_progress(0, 0.5):
        record = parse_json(content, path.name, FORMAT, VERSION)
    reader, scenes = _Reader(record.get("data", list, [])), []
    record.get("scenes", list)
    listed = record.items("scenes", MAX_SCENES)
    for number, scene in enumerate(listed, start=1):
        report_progress(0.5 + 0.5 * (number - 1) / len(listed))
        try:
            scenes.append(reader.scene(Record(scene, "the scene")))
        except InputError as error:
            raise InputError(f"{path.name}, scene {number}: {error}") from None
    unknown = record.unknown("format", "version", "title", "scenes", "data", *_OF_A_LECTURE)
    lecture = Lecture(record.text("title", MAX_TITLE), tuple(scenes), unknown, reader.unknown_of_data)
    points = (Record({"learnt": point}, "the lecture") for point in record.items("learnt", MAX_POINTS))
    lecture = replace(
        lecture,
        for_students=record.fields.get("for_students") is True,
        opening=record.text("opening", MAX_TEXT),
        learnt=tuple(point.text("learnt", MAX_TEXT) for point in points),
    )
    report_progress(1)
    return lecture, hashlib.sha256(content).hexdigest()
