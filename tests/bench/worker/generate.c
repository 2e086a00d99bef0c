/* Writes one of Keelson's generated problems as a PETSc binary file. */
#include "own.h"
#include "peer.h"
#include "sections.h"

#include "deck/settings.h"
#include "problem/problem.h"

static void write_rows(const keel_rows *rows, const char *path)
{
    const PetscInt count = rows->partition.count, total = (PetscInt)rows->partition.total;
    const keel_gindex entries = keel_rows_entries(rows);
    PetscInt *starts, *columns;
    PETSC(PetscMalloc2(count + 1, &starts, entries, &columns));
    for (PetscInt row = 0; row <= count; row++)
        starts[row] = (PetscInt)rows->starts[row];
    for (keel_gindex at = 0; at < entries; at++)
        columns[at] = (PetscInt)keel_rows_column(rows, at);

    Mat matrix;
    PetscViewer file;
    PETSC(MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, count, count, total, total, starts, columns,
                                    rows->values, &matrix));
    PETSC(PetscOptionsSetValue(NULL, "-viewer_binary_skip_info", NULL));
    PETSC(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_WRITE, &file));
    PETSC(MatView(matrix, file));
    PETSC(PetscViewerDestroy(&file));
    PETSC(MatDestroy(&matrix));
    PETSC(PetscFree2(starts, columns));
}

json_t *generate_matrix(keel_context *context, json_t *job)
{
    static const keel_option root = KEEL_PLUGIN("matrix", "file", "problem", NULL, "");
    const char *yaml, *path;
    unpack(context, job, "{s:s, s:s}", "problem", &yaml, "path", &path);
    keel_settings *settings;
    keel_rows rows;
    require(context, keel_settings_parse(context, &root, yaml, &settings));
    require(context, keel_problem_build(context, settings, &rows));
    write_rows(&rows, path);
    keel_rows_destroy(&rows);
    keel_settings_destroy(settings);
    return json_object();
}
