"""The rate at which Matrix Market text becomes distributed rows."""

from collections.abc import Iterator
from pathlib import Path

from scipy import sparse

from . import files
from .catalogue import Catalogue
from .launcher import note
from .report import Run, Verdict, all_cases, heading, table

SOURCE, ROWS = "triangles_rcm", 700_000
LEAST_RATE = 200  # MB a second and rank

# The public collections store by columns, which sends entries between ranks.
STYLES = [("general", "rows", 17), ("general", "columns", 6), ("symmetric", "columns", 17)]


def market_file(catalogue: Catalogue, symmetry: str, order: str, digits: int) -> Path:
    path = catalogue.folder / f"{symmetry}_by_{order}_{digits}_digits.mtx"
    if not path.exists():
        note(f"making {path}")
        matrix = files.read(catalogue.get(SOURCE).path)[:ROWS, :ROWS]
        stored = sparse.tril(matrix) if symmetry == "symmetric" else matrix
        ordered = stored.tocsr() if order == "rows" else stored.tocsc()
        with files.whole_or_absent(path) as partial:
            files.write_market(ordered.tocoo(), symmetry, digits, partial)
    return path


def section(run: Run) -> Iterator[Verdict]:
    paths = [market_file(run.catalogue, *style) for style in STYLES]
    jobs = [{"path": path, "repeats": run.repeats} for path in paths]
    rows, slow = [], []
    for ranks in run.ranks:
        for path, answer in zip(paths, run.programs.work("reading", ranks, jobs), strict=True):
            megabytes = path.stat().st_size / 1e6
            rate = megabytes / answer["seconds"] / ranks
            rows.append((path.name, f"{megabytes:.0f}", ranks, f"{rate:.0f}"))
            if rate < LEAST_RATE:
                slow.append(f"{path.name} on {ranks} {rate:.0f}")
    heading("Reading Matrix Market", "From the page cache to sorted, distributed rows.")
    table("File | MB | Ranks | MB/s a rank", rows)
    yield from all_cases(f"reads {LEAST_RATE} MB/s a rank", slow, len(rows))
