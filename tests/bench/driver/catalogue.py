"""The benchmark's matrices. Each is made once, as a PETSc binary file that both libraries read."""

import json
from pathlib import Path
from typing import NamedTuple

from . import files, meshes
from .facts import Facts, examine
from .launcher import Programs, note

SHARED = Path(__file__).resolve().parents[4] / "shared/data/matrices"

VARYING = "exp(sin(7*x) + sin(5*y + 1) + sin(3*z + 2) + x*y*z)"
GENERATED = {
    "diffusion7": {"type": "diffusion", "grid": [131, 127, 121], "coefficient": VARYING},
    "diffusion27": {
        "type": "diffusion",
        "grid": [109, 107, 103],
        "coefficient": VARYING,
        "scheme": "finite_elements",
    },
    "convection": {
        "type": "convection_diffusion",
        "grid": [128, 128, 96],
        "coefficient": VARYING,
        "velocity_x": "100 * (0.5 - y)",
        "velocity_y": "100 * (x - 0.5)",
        "velocity_z": "20 * (1 + x*z)",
    },
    "elasticity": {"type": "elasticity", "grid": [73, 71, 67], "modulus": VARYING},
}
LARGE = [*GENERATED, *meshes.PROBLEMS]


class Matrix(NamedTuple):
    name: str
    path: Path
    facts: Facts


def shared_files() -> dict[str, Path]:
    paths = [*SHARED.glob("*.mtx.gz"), *SHARED.glob("*.petsc")]
    paths.sort(key=lambda path: path.name.lower())
    return {path.name.split(".")[0]: path for path in paths if files.is_real_and_square(path)}


class Catalogue:
    def __init__(self, folder: Path, programs: Programs) -> None:
        self.folder = folder
        self.programs = programs
        self.shared = shared_files()

    def make(self, name: str, path: Path) -> None:
        if name in GENERATED:
            self.programs.work(
                "generate", 1, [{"problem": json.dumps(GENERATED[name]), "path": path}]
            )
        elif name in meshes.PROBLEMS:
            files.write_petsc(meshes.build(meshes.PROBLEMS[name]), path)
        else:
            files.write_petsc(files.read(self.shared[name]), path)

    def get(self, name: str) -> Matrix:
        path, examined = self.folder / f"{name}.petsc", self.folder / f"{name}.json"
        if not path.exists():
            note(f"making {path}")
            self.folder.mkdir(parents=True, exist_ok=True)
            examined.unlink(missing_ok=True)
            with files.whole_or_absent(path) as partial:
                self.make(name, partial)
        if not examined.exists():
            with files.whole_or_absent(examined) as partial:
                partial.write_text(json.dumps(examine(files.read(path))._asdict()))
        return Matrix(name, path, Facts(**json.loads(examined.read_text())))
