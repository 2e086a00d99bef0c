cmake_minimum_required(VERSION 3.21)
project(Keelson VERSION 0.1.0 LANGUAGES C DESCRIPTION "Distributed solvers on MPI")

option(KEELSON_HDF5 "Read and write HDF5 files (needs parallel HDF5)" ON)
option(KEELSON_THREADS "Use OpenMP threads" ON)
option(KEELSON_SHARED_WINDOWS "Communicate within a node through MPI shared-memory windows" ON)
option(KEELSON_SCOTCH "Partition graphs with PT-Scotch" ON)
option(KEELSON_TESTS "Build the tests (needs cmocka)" OFF)
option(KEELSON_BENCHMARKS "Build the benchmarks (needs PETSc)" OFF)
option(KEELSON_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(Dependencies)
include(Layers)

add_subdirectory(kernels)
add_subdirectory(framework)
add_subdirectory(solvers)
add_subdirectory(apps)
set(KEELSON_LAYERS kernels framework solvers apps)
keelson_add_library(${KEELSON_LAYERS})

add_executable(keelson_program apps/main.c)
target_link_libraries(keelson_program PRIVATE keelson keelson_flags)
set_target_properties(keelson_program PROPERTIES
  OUTPUT_NAME keelson RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
include(Install)

if(KEELSON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
