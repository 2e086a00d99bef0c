"""Iterations to a relative residual of 1e-8, beside PETSc's."""

from collections.abc import Iterator

from .catalogue import Matrix
from .launcher import Record
from .report import Run, Verdict, all_cases, heading, table

TOLERANCE = 1e-8
MOST_ITERATIONS = 10_000


def solved(side: Record) -> bool:
    return bool(side["converged"] and side["residual"] <= TOLERANCE)


def about_as_many(iterations: int) -> float:
    return 1.2 * iterations + 5


def cell(side: Record) -> str:
    if solved(side):
        return str(side["iterations"])
    reason = "short" if side["converged"] else side["reason"].lower().removeprefix("diverged_")
    return f"{side['iterations']} ({reason}, {side['residual']:.0e})"


def jobs_for(matrix: Matrix, methods: list[str]) -> Iterator[Record]:
    for method in methods:
        for preconditioner in dict.fromkeys([matrix.facts.preconditioner, "none"]):
            yield {
                "name": matrix.name,
                "path": matrix.path,
                "rows": matrix.facts.rows,
                "method": method,
                "preconditioner": preconditioner,
                "iterations": MOST_ITERATIONS,
            }


def section(run: Run) -> Iterator[Verdict]:
    shared = [matrix for matrix in run.matrices if matrix.name in run.catalogue.shared]
    jobs = [job for matrix in shared for job in jobs_for(matrix, run.methods)]
    ranks = max(run.ranks)
    rows, behind, false = [], [], []
    answers = run.programs.work("convergence", ranks, jobs)
    for job, answer in zip(jobs, answers, strict=True):
        own, peer = answer["keelson"], answer["petsc"]
        case = (job["name"], job["method"], job["preconditioner"])
        level = solved(own) and own["iterations"] <= about_as_many(peer["iterations"])
        lags = solved(peer) and not level
        rows.append((*case, cell(own), cell(peer), "behind" if lags else ""))
        if lags:
            behind.append(" ".join(case))
        if own["converged"] and not solved(own):
            false.append(" ".join(case))
    heading(
        "Convergence",
        f"Iterations on {ranks} rank(s). Where the recomputed residual is above the tolerance, it"
        ' follows the reason; "short" means that the solver claimed convergence all the same.',
    )
    table("Matrix | Method | Preconditioner | Keelson | PETSc | Note", rows)
    compared = sum(solved(answer["petsc"]) for answer in answers)
    yield all_cases("converges where PETSc does, about as soon", behind, compared)
    yield all_cases("never claims convergence falsely", false, len(rows))
