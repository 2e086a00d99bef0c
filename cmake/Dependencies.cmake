# The libraries that Keelson is built on. Each layer links the ones that it may know.

find_package(PkgConfig REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(MUPARSER REQUIRED IMPORTED_TARGET muparser)

if(KEELSON_THREADS)
  find_package(OpenMP REQUIRED COMPONENTS C)
endif()

if(KEELSON_HDF5)
  set(HDF5_PREFER_PARALLEL ON)
  find_package(HDF5 REQUIRED COMPONENTS C)
  if(NOT HDF5_IS_PARALLEL)
    message(FATAL_ERROR "The HDF5 found is serial. Set HDF5_ROOT to a parallel one, "
                        "or build with -DKEELSON_HDF5=OFF.")
  endif()
endif()

if(KEELSON_SCOTCH)
  find_package(PTScotch 7 REQUIRED)
endif()
