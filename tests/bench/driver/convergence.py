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
    reason = side["reason"].lower().removeprefix("diverged_").replace("its", "max_iterations")
    reason = "short" if side["converged"] else reason
    return f"{side['iterations']} ({reason}, {side['residual']:.2e})"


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
        f"Iterations on {ranks} rank(s). A failure shows its reason and the recomputed residual;"
        ' "short" means that the solver claimed convergence above the tolerance.',
    )
    table("Matrix | Method | Preconditioner | Keelson | PETSc | Note", rows)
    compared = sum(solved(answer["petsc"]) for answer in answers)
    yield from all_cases("converges where PETSc does, about as soon", behind, compared)
    yield from all_cases("never claims convergence falsely", false, len(rows))
