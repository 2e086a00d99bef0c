"""Time per iteration, memory traffic and set-up, beside PETSc at its best."""

import re
import sys
from collections.abc import Iterator
from statistics import geometric_mean
from typing import NamedTuple

from .catalogue import Matrix
from .launcher import Record
from .report import Run, Verdict, all_cases, heading, table

# The most iterations of one timed solve. Those of GMRES are whole cycles.
ITERATIONS = {"cg": 200, "bicgstab": 100, "gmres": 120}
LARGE_ITERATIONS = {"cg": 60, "bicgstab": 30, "gmres": 30}

# The factor by which the two residuals may differ. BiCGStab amplifies rounding errors.
ALIKE = {"cg": 3, "bicgstab": 100, "gmres": 1.5}

LEAST_SPEEDUP = 2
MOST_SETUP = 20


class Case(NamedTuple):
    matrix: Matrix
    method: str
    ranks: int
    iterations: int
    keelson: float  # seconds an iteration
    petsc: float
    petsc_choice: str
    residuals: tuple[float, float]
    bytes_per_row: float
    setup: float  # in PETSc's iterations
    partitioning: float  # seconds

    def __str__(self) -> str:
        return f"{self.matrix.name} {self.method} on {self.ranks}"

    @property
    def speedup(self) -> float:
        return self.petsc / self.keelson

    @property
    def alike(self) -> bool:
        return max(self.residuals) <= ALIKE[self.method] * min(self.residuals)


def job(run: Run, matrix: Matrix) -> Record:
    facts = matrix.facts
    limits = LARGE_ITERATIONS if facts.size == "large" else ITERATIONS
    methods = [name for name in limits if name in run.methods and (name != "cg" or facts.definite)]
    formats = [one for one in facts.formats() if run.formats is None or one.name in run.formats]
    if not formats:
        sys.exit(f"bench: {matrix.name} takes {', '.join(one.name for one in facts.formats())}")
    return {
        "path": matrix.path,
        "rows": facts.rows,
        "preconditioner": facts.preconditioner,
        "repeats": run.repeats,
        "formats": formats,
        "methods": [(name, limits[name]) for name in methods],
    }


def plan_total(plan: str, label: str) -> float:
    found = re.search(rf"^{label}: ([\d.]+)", plan, re.MULTILINE)
    if not found:
        raise ValueError(f"no {label} in this plan:\n{plan}")
    return float(found[1])


def read_case(matrix: Matrix, ranks: int, answer: Record, race: Record) -> Case:
    iterations, method = race["iterations"], race["method"]
    petsc = race["petsc"]["seconds"] / iterations
    matrix_bytes = plan_total(race["plan"], "products") * answer["stored_bytes"] / matrix.facts.rows
    return Case(
        matrix=matrix,
        method=method,
        ranks=ranks,
        iterations=iterations,
        keelson=race["keelson"]["seconds"] / iterations,
        petsc=petsc,
        petsc_choice=f"{race['format']}, {race['norm'].lower()}" + ", even" * race["even"],
        residuals=(race["keelson"]["residual"], race["petsc"]["residual"]),
        bytes_per_row=matrix_bytes + plan_total(race["plan"], "bytes per row"),
        setup=(answer["matrix_seconds"] + race["solver_seconds"]) / petsc,
        partitioning=answer["partitioning_seconds"],
    )


def measure(run: Run, ranks: int, untimed: list[str]) -> Iterator[Case]:
    chosen = [matrix for matrix in run.matrices if job(run, matrix)["methods"]]
    answers = run.programs.work("speed", ranks, [job(run, matrix) for matrix in chosen])
    for matrix, answer in zip(chosen, answers, strict=True):
        for race in answer["races"]:
            if race["iterations"] > 0:
                yield read_case(matrix, ranks, answer, race)
            else:
                untimed.append(f"{matrix.name} {race['method']} on {ranks}")


def write_times(cases: list[Case], untimed: list[str]) -> None:
    heading("Time per iteration", "In microseconds. Set-up is Keelson's, in PETSc's iterations.")
    table(
        "Matrix | Rows | Method | Ranks | Iterations | Keelson | PETSc | Speed-up | Set-up"
        " | PETSc's format and norm | Residual | PETSc's residual",
        (
            (
                *(case.matrix.name, case.matrix.facts.rows, case.method, case.ranks),
                *(case.iterations, f"{case.keelson * 1e6:.2f}", f"{case.petsc * 1e6:.2f}"),
                *(f"{case.speedup:.2f}", f"{case.setup:.1f}", case.petsc_choice),
                *(f"{residual:.1e}" for residual in case.residuals),
            )
            for case in cases
        ),
    )
    if untimed:
        print(f"\nToo few iterations to time before one side ends: {'; '.join(untimed)}.")


def write_traffic(cases: list[Case], bandwidths: dict[int, float]) -> None:
    def row(case: Case) -> tuple[object, ...]:
        rows = case.matrix.facts.rows
        rate = case.bytes_per_row * rows / case.keelson
        share = f"{rate / bandwidths[case.ranks]:.0%}"
        return (
            *(case.matrix.name, f"{case.matrix.facts.entries / rows:.1f}", case.method, case.ranks),
            *(f"{case.keelson / rows * 1e9:.2f}", f"{case.bytes_per_row:.0f}", f"{rate / 1e9:.1f}"),
            share if case.matrix.facts.size == "large" else "in cache",
            f"{case.partitioning:.3f}",
        )

    heading("Memory traffic", "Keelson's, in one iteration.")
    table(
        "Matrix | Entries a row | Method | Ranks | ns a row | Bytes a row | GB/s"
        " | Share of bandwidth | Graph partitioning, s",
        map(row, cases),
    )


def mean_speedup(cases: list[Case]) -> float:
    return geometric_mean(case.speedup for case in cases)


def write_means(by_method: dict[str, list[Case]], ranks: list[int]) -> None:
    def row(title: str, cases: list[Case]) -> list[str]:
        groups = [cases]
        groups += [[case for case in cases if case.ranks == count] for count in ranks]
        groups += [[c for c in cases if c.matrix.facts.size == size] for size in ("small", "large")]
        worst = min(cases, key=lambda case: case.speedup)
        means = [f"{mean_speedup(group):.2f}" if group else "" for group in groups]
        return [title, str(len(cases)), *means, f"{worst.speedup:.2f}, {worst}"]

    heading("Speed-up over PETSc", "Geometric means. Matrices of under 100 rows are left out.")
    together = [case for cases in by_method.values() for case in cases]
    table(
        f"Method | Cases | All | {' | '.join(f'On {n}' for n in ranks)} | Small | Large | Worst",
        (row(title, cases) for title, cases in {**by_method, "all": together}.items() if cases),
    )


def judge(cases: list[Case], by_method: dict[str, list[Case]]) -> Iterator[Verdict]:
    for method, group in by_method.items():
        mean = mean_speedup(group)
        yield Verdict(f"{method} {LEAST_SPEEDUP}x as fast", f"{mean:.2f}x", mean >= LEAST_SPEEDUP)
    slower = sorted((case for case in cases if case.speedup < 1), key=lambda case: case.speedup)
    yield from all_cases(
        "never slower", [f"{case} {case.speedup:.2f}x" for case in slower], len(cases)
    )
    yield from all_cases(
        "residuals alike", [str(case) for case in cases if not case.alike], len(cases)
    )
    for size in ("small", "large"):
        group = sorted((c for c in cases if c.matrix.facts.size == size), key=lambda c: -c.setup)
        dear = [f"{case} {case.setup:.0f}" for case in group if case.setup >= MOST_SETUP]
        yield from all_cases(f"set-up under {MOST_SETUP} iterations, {size}", dear, len(group))


def section(run: Run) -> Iterator[Verdict]:
    cases: list[Case] = []
    untimed: list[str] = []
    bandwidths = {}
    for ranks in run.ranks:
        [machine] = run.programs.work("machine", ranks, [{}])
        cases += measure(run, ranks, untimed)
        [later] = run.programs.work("machine", ranks, [{}])
        bandwidths[ranks] = max(machine["bandwidth"], later["bandwidth"])
    heading("Peer and machine", "PETSc {petsc}, on {blas_file} ({blas_kernels}).".format(**machine))
    table("Ranks | Memory bandwidth, GB/s", ((n, f"{b / 1e9:.1f}") for n, b in bandwidths.items()))

    cases.sort(key=lambda case: run.matrices.index(case.matrix))
    counted = [case for case in cases if case.matrix.facts.size != "tiny"]
    groups = {method: [case for case in counted if case.method == method] for method in ITERATIONS}
    by_method = {method: group for method, group in groups.items() if group}
    write_times(cases, untimed)
    write_traffic(cases, bandwidths)
    write_means(by_method, run.ranks)
    yield from judge(cases, by_method)
    tuned = machine["blas_kernels"].startswith("OpenBLAS")
    yield Verdict("PETSc runs on OpenBLAS", machine["blas_file"], tuned)
