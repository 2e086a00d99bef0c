"""CG as text against the same passes called from C."""

from collections.abc import Iterator

from .report import Run, Verdict, all_cases, heading, table

# A matrix in the fastest caches shows the interpreter's cost, and a large one any extra traffic.
ITERATIONS = {"1138_bus": 300, "bcsstk18": 300, "diffusion7": 8}
MOST_OVERHEAD = 0.01


def section(run: Run) -> Iterator[Verdict]:
    definite = [matrix for matrix in run.matrices if matrix.facts.definite]
    usual = [matrix for matrix in definite if matrix.name in ITERATIONS]
    jobs = [
        {"path": m.path, "iterations": ITERATIONS[m.name], "repeats": run.repeats} for m in usual
    ]
    rows, dear = [], []
    for ranks in run.ranks:
        for matrix, answer in zip(usual, run.programs.work("direct", ranks, jobs), strict=True):
            overhead = answer["ratio"] - 1
            times = (f"{answer[side] * 1e6:.3f}" for side in ("text", "direct"))
            rows.append((matrix.name, ranks, *times, answer["pairs"], f"{overhead:+.2%}"))
            if overhead > MOST_OVERHEAD:
                dear.append(f"{matrix.name} on {ranks} {overhead:+.1%}")
    heading(
        "A method as text",
        "The best microseconds an iteration of CG, and the median overhead in pairs of runs.",
    )
    table("Matrix | Ranks | Text | Direct | Pairs | Overhead", rows)
    yield from all_cases(f"text within {MOST_OVERHEAD:.0%} of direct calls", dear, len(rows))
