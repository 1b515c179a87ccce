"""The data frames in R’s own files, through the parser of rdata. Nothing in one is ever run."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcore.engine.cancellation import cancellable
from simcore.errors import InputError
from simcore.model.datasets import MAX_ROWS, tidy
from simcore.tables.stored import MOST_CELLS, Stored, StoredSource, check_size
from simcore.tables.workbooks import explained

_LATIN1, _UTF8 = 1 << 2, 1 << 3  # R's flags on a string
_PER_DAY = {"Date": 1, "POSIXct": 86_400}
# Types that rdata lacks, each with one that is laid out alike: an unbound value, R's base, and a package
_LAID_OUT_AS = {252: "GLOBALENV", 250: "GLOBALENV", 248: "NAMESPACE"}
_NO_INT64 = np.iinfo(np.int64).min


def _kind(item: Any) -> str:
    return item.info.type.name


def _followed(item: Any) -> Any:
    return item.referenced_object if _kind(item) == "REF" else item


def _whole_numbers(values: NDArray[np.int64]) -> Stored:
    """Of the package bit64. Those too long for a float are IDs, and become text so that they stay apart."""
    is_missing = values == _NO_INT64
    if np.abs(values[~is_missing]).max(initial=0) < 10**15:
        return Stored(np.where(is_missing, np.nan, values))
    return Stored(["" if value == _NO_INT64 else str(value) for value in values.tolist()])


class RFile(StoredSource):
    def __init__(self, name: str, content: bytes, encoding: str | None) -> None:
        """`content` is not compressed."""
        import rdata

        self.name, self._unpacked, self._given_encoding = name, 0, encoding
        types = rdata.parser.RObjectType
        types._missing_ = staticmethod(lambda code: types.__members__.get(_LAID_OUT_AS.get(code, "")))
        constructors = {key: self._limited(key, make) for key, make in rdata.parser.DEFAULT_ALTREP_MAP.items()}
        with explained(name, "a file of R"), warnings.catch_warnings(action="ignore"):
            try:
                parsed = rdata.parser.parse_data(content, altrep_constructor_dict=constructors)
            except (NotImplementedError, RecursionError):
                advice = "In R, save the table alone with saveRDS()."
                raise InputError(f"{name} holds an object that Betahat cannot read past. {advice}") from None
            self._encoding = encoding or parsed.extra.encoding or "utf-8"
            top = parsed.object
            named = dict(self._pairs(top)) if _kind(top) == "LIST" else {name: top}
            self._tables = {tidy(key): item for key, item in self._frames(named) if self._strings(item, "names")}
        if not self._tables:
            held = ", ".join(map(tidy, list(named)[:5])) if _kind(top) == "LIST" else "another kind of object"
            raise InputError(f"{name} holds no data frame, only {held}. In R, save as.data.frame() of it.")
        self.sheets = sorted(self._tables, key=lambda part: -self.length(part) * len(self.names(part)))

    def _limited(self, key: bytes, make: Any) -> Any:
        """R stores 1:n as three numbers."""

        def limited(state: Any) -> Any:
            self._unpacked += int(state.value[0]) if key.startswith(b"compact") else 0
            if self._unpacked > MOST_CELLS:
                raise InputError(f"{self.name} unpacks to more than the limit of {MOST_CELLS:,} cells.")
            return make(state)

        return limited

    def _text(self, item: Any) -> str:
        if item.value is None:
            return ""
        marked = "cp1252" if item.info.gp & _LATIN1 else "utf-8" if item.info.gp & _UTF8 else self._encoding
        try:
            return item.value.decode(marked)
        except UnicodeError:  # R never checks its marks
            return item.value.decode(self._given_encoding or "cp1252", "backslashreplace")

    def _pairs(self, item: Any) -> Iterator[tuple[str, Any]]:
        while item is not None and _kind(item) == "LIST":
            yield self._text(_followed(item.tag).value), _followed(item.value[0])
            item = item.value[1]

    def _attribute(self, item: Any, name: str) -> Any:
        return dict(self._pairs(item.attributes)).get(name)

    def _strings(self, item: Any, name: str) -> list[str]:
        found = self._attribute(item, name)
        return list(map(self._text, found.value)) if found is not None and _kind(found) == "STR" else []

    def _frames(self, named: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        """Also those in a list. A fitted model is one too, whose copies count only if there is no other table."""
        classes = {key: self._strings(item, "class") for key, item in named.items() if _kind(item) == "VEC"}
        has_table = any("data.frame" in own for own in classes.values())
        for key, item in ((key, named[key]) for key in classes):
            if "data.frame" in classes[key]:
                yield key, item
            elif not (classes[key] and has_table):
                for name, inner in zip(self._strings(item, "names"), item.value, strict=False):
                    if _kind(inner) == "VEC" and "data.frame" in self._strings(inner, "class"):
                        yield f"{key}${name}", inner

    def names(self, part: str) -> list[str]:
        with explained(self.name, "a file of R"):
            return self._strings(self._tables[part], "names")[: len(self._tables[part].value)]

    def descriptions(self, part: str) -> list[str]:
        with explained(self.name, "a file of R"):
            table = self._tables[part]
            listed = self._strings(table, "var.labels") + [""] * len(table.value)
            return [
                "".join(self._strings(item, "label")) or other for item, other in zip(table.value, listed, strict=False)
            ]

    def length(self, part: str) -> int:
        sizes = [len(item.value) for item in self._tables[part].value if _kind(item) in ("REAL", "INT", "LGL", "STR")]
        return min(sizes, default=0)

    def _stored(self, item: Any, rows: int, most: int) -> Stored:
        if _kind(item) not in ("REAL", "INT", "LGL", "STR") or len(item.value) != rows:
            return Stored(np.full(most, np.nan), "other")
        if _kind(item) == "STR":
            absent = set(self._strings(item, "na_values"))
            texts = map(self._text, cancellable(item.value[:most]))
            return Stored(["" if text in absent else text for text in texts])
        if "integer64" in (classes := self._strings(item, "class")):
            return _whole_numbers(np.asarray(item.value[:most], float).view(np.int64))
        with np.errstate(invalid="ignore"):
            values = np.ma.filled(np.ma.asarray(item.value[:most]).astype(float), np.nan) + 0
        if "factor" in classes:
            return Stored(values, "factor", dict(enumerate(self._strings(item, "levels"), start=1)))
        if per_day := next(filter(None, map(_PER_DAY.get, classes)), None):
            return Stored(values / per_day, "date")
        if (absent := self._attribute(item, "na_values")) is not None:  # as haven keeps them from SPSS
            values[np.isin(values, absent.value)] = np.nan
        if (ends := self._attribute(item, "na_range")) is not None:
            values[(ends.value[0] <= values) & (values <= ends.value[1])] = np.nan
        if (labels := self._attribute(item, "labels")) is not None and _kind(labels) in ("REAL", "INT"):
            codes = np.ma.filled(np.ma.asarray(labels.value).astype(float), np.nan).tolist()
            return Stored(values, labels=dict(zip(codes, self._strings(labels, "names"), strict=False)))
        return Stored(values, "logical" if _kind(item) == "LGL" else "number")

    def columns(self, part: str, places: Sequence[int], most: int = MAX_ROWS) -> list[Stored]:
        check_size(self.name, rows := self.length(part), len(self.names(part)))
        with explained(self.name, "a file of R"):
            return [self._stored(self._tables[part].value[place], rows, min(most, rows)) for place in places]
