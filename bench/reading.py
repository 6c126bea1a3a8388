#!/usr/bin/env python3
"""Measures how the cost of reading a game file grows from 100,000 rows to 1,000,000.

    cargo build --release && python3 bench/reading.py

A row is one joint action in one state. The figures are those of `sparring export FILE`, so they
include building the table and writing it out again. Linear growth is a ratio of 10.
"""

import csv
import json
import math
import random
import zipfile
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import common

SIZES = (100_000, 1_000_000)
REPEATS = 3
SCHEMAS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

Row = list[str | float]


def payoffs() -> Iterator[float]:
    rng = random.Random(1)
    while True:
        yield rng.randint(-999, 999) / 100


def transitions(rows: int) -> Iterator[tuple[str, str, str, float, dict[str, float]]]:
    """Two actions a seat, and two successors a row, one of them anywhere in the game."""
    states, rng = rows // 4, random.Random(2)
    for row, payoff in enumerate(islice(payoffs(), rows)):
        state = row // 4
        far = (state + rng.randrange(1, states)) % states
        successors = {f"s{state}": 0.25, f"s{far}": 0.75}
        yield f"s{state}", f"a{row // 2 % 2}", f"b{row % 2}", payoff, successors


def long_table(rows: int) -> Iterator[Row]:
    yield ["state", "a_one", "a_two", "u_one", "u_two", "to_state"]
    yield ["delta", "", "", 0.9, 0.9, ""]
    for state, a, b, payoff, successors in transitions(rows):
        yield [state, a, b, payoff, -payoff, ", ".join(f"{s}: {p}" for s, p in successors.items())]


def matrix(rows: int) -> Iterator[Row]:
    side = math.isqrt(rows)
    numbers = payoffs()
    for _ in range(side):
        yield list(islice(numbers, side))


def write_csv(path: Path, table: Iterable[Row]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(table)


def write_xlsx(path: Path, table: Iterable[Row]) -> None:
    def link(kind: str, target: str) -> str:
        attributes = f'Id="r" Type="{SCHEMAS}/{kind}" Target="{target}"'
        return f"<Relationships><Relationship {attributes}/></Relationships>"

    def cell(value: str | float) -> str:
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        sheets = '<sheets><sheet name="Game" r:id="r"/></sheets>'
        book.writestr("_rels/.rels", link("officeDocument", "xl/workbook.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/game.xml"))
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{SCHEMAS}">{sheets}</workbook>')
        with book.open("xl/worksheets/game.xml", "w") as sheet:
            sheet.write(b"<worksheet><sheetData>")
            for row in table:
                sheet.write(f"<row>{''.join(map(cell, row))}</row>".encode())
            sheet.write(b"</sheetData></worksheet>")


def write_json(path: Path, rows: int) -> None:
    with path.open("w") as file:
        file.write('{"version": 1, "discount": 0.9, "start": "s0", "states": {')
        cells = transitions(rows)
        for number in range(rows // 4):
            names, _, _, rewards, successors = zip(*islice(cells, 4), strict=True)
            state = {
                "actions": [["a0", "a1"], ["b0", "b1"]],
                "reward": [rewards[:2], rewards[2:]],
                "next": [successors[:2], successors[2:]],
            }
            file.write(f'{"," if number else ""}\n"{names[0]}": {json.dumps(state)}')
        file.write("}}")


def write_nfg(path: Path, rows: int) -> None:
    side = math.isqrt(rows)
    with path.open("w") as file:
        file.write(f'NFG 1 R "" {{ "1" "2" }} {{ {side} {side} }}\n')
        file.writelines(f"{payoff} {-payoff}\n" for payoff in islice(payoffs(), side * side))


FORMATS: dict[str, Callable[[Path, int], None]] = {
    "table.csv": lambda path, rows: write_csv(path, long_table(rows)),
    "table.xlsx": lambda path, rows: write_xlsx(path, long_table(rows)),
    "game.json": write_json,
    "matrix.csv": lambda path, rows: write_csv(path, matrix(rows)),
    "matrix.nfg": write_nfg,
}


def main() -> None:
    binary = common.parser(__doc__).parse_args().binary
    common.heading("file", *(f"{rows:,} rows" for rows in SIZES), "ratio of times")
    with common.scratch() as folder:
        for name, write in FORMATS.items():
            path, costs = folder / name, []
            for rows in SIZES:
                write(path, rows)
                tries = [
                    common.measure(binary, "export", path, keep_output=False)
                    for _ in range(REPEATS)
                ]
                costs.append(min(tries, key=lambda cost: cost.cpu))
            cells = (f"{cost.cpu:.2f} s, {cost.megabytes:.0f} MB" for cost in costs)
            common.row(f"`{name}`", *cells, f"{costs[1].cpu / costs[0].cpu:.1f}")


if __name__ == "__main__":
    main()
