"""Peak memory of a whole load and solve, each library in a program of its own."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .catalogue import Matrix
from .facts import Facts, Format
from .launcher import launch, note
from .report import Run, Verdict, all_cases, heading, table

# Enough to touch every vector that the method will ever hold.
ITERATIONS = {"cg": 3, "bicgstab": 3, "gmres": 31}

# Appends each rank's peak to the file $0. Status 3 only says that the solve was cut short.
WATCHED = '/usr/bin/time --quiet --format %M --append --output "$0" "$@" || [ $? -eq 3 ]'


def peak_megabytes(ranks: int, command: list[str | Path]) -> float:
    """The largest resident set of any rank. Huge pages from malloc would only add to PETSc's."""
    with tempfile.NamedTemporaryFile("r") as peaks:
        list(launch(ranks, ["sh", "-c", WATCHED, peaks.name, *command], huge_pages=False))
        return max(map(int, peaks)) * 1024 / 1e6


def keelson_peak(run: Run, matrix: Matrix, method: str, ranks: int) -> float:
    solver = {
        "type": method,
        "preconditioner": matrix.facts.preconditioner,
        "max_iterations": ITERATIONS[method],
    }
    deck = {"app": "linear", "threads": 1, "matrix": {"file": str(matrix.path)}}
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        json.dump({**deck, "rhs": "ones_solution", "solver": solver}, file, ensure_ascii=False)
        file.flush()
        return peak_megabytes(ranks, [run.programs.keelson, "run", file.name])


def petsc_peak(run: Run, matrix: Matrix, method: str, ranks: int, stored: Format) -> float:
    options = (
        f"-mat_type {stored.type} -mat_block_size {stored.block} -mat_no_inode"
        f" -ksp_type {method.replace('bicgstab', 'bcgs')} -ksp_max_it {ITERATIONS[method]}"
        f" -pc_type {matrix.facts.preconditioner}"
    )
    return peak_megabytes(ranks, [run.programs.petsc_solve, "-f", matrix.path, *options.split()])


def lean_formats(facts: Facts) -> set[Format]:
    """AIJ is read in place; the most compact format is smaller afterwards, but read via a copy."""
    block = min(facts.block_bytes, key=facts.block_bytes.__getitem__)
    compact = "sbaij" if facts.symmetric else "baij"
    names = {"aij", f"{compact}{block}"} - {"baij1"}
    return {one for one in facts.formats() if one.name in names}


def cases(run: Run) -> Iterator[tuple[Matrix, str, int]]:
    """Of the small matrices, whose peak is mostly MPI's, only the largest. Of the methods, those
    with the fewest and the most vectors."""
    large = [matrix for matrix in run.matrices if matrix.facts.size == "large"]
    small = sorted((m for m in run.matrices if m not in large), key=lambda m: m.facts.entries)
    for matrix in small[-1:] + large:
        methods = [
            m for m in ITERATIONS if m in run.methods and (m != "cg" or matrix.facts.definite)
        ]
        for method in dict.fromkeys(methods[:1] + methods[-1:]):
            yield from ((matrix, method, ranks) for ranks in run.ranks)


def section(run: Run) -> Iterator[Verdict]:
    rows, larger = [], []
    for matrix, method, ranks in cases(run):
        title = f"{matrix.name} {method} on {ranks}"
        note(f"memory: {title}")
        own = keelson_peak(run, matrix, method, ranks)
        peer, name = min(
            (petsc_peak(run, matrix, method, ranks, one), one.name)
            for one in lean_formats(matrix.facts)
        )
        rows.append(
            (matrix.name, method, ranks, f"{own:.0f}", f"{peer:.0f}", name, f"{own / peer:.2f}")
        )
        if own > peer:
            larger.append(f"{title} {own / peer:.2f}x")
    heading("Peak memory", "In MB, of the largest rank.")
    table("Matrix | Method | Ranks | Keelson | PETSc | PETSc's format | Ratio", rows)
    yield from all_cases("peak memory no more than PETSc's", larger, len(rows))
