# The program, the library, its headers, a CMake package and a pkg-config file. Each finds the
# others relative to itself, so a prefix can be moved.

include(CMakePackageConfigHelpers)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set_property(TARGET keelson_program APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(keelson keelson_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS keelson_program)
install(TARGETS keelson EXPORT Keelson INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
list(TRANSFORM KEELSON_LAYERS APPEND /include/keelson OUTPUT_VARIABLE header_folders)
install(DIRECTORY ${header_folders} ${PROJECT_BINARY_DIR}/include/keelson TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Keelson)
install(EXPORT Keelson NAMESPACE Keelson:: FILE KeelsonTargets.cmake DESTINATION ${package_folder})
configure_file(cmake/KeelsonConfig.cmake.in KeelsonConfig.cmake @ONLY)
write_basic_package_version_file(KeelsonConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/KeelsonConfig.cmake
  ${PROJECT_BINARY_DIR}/KeelsonConfigVersion.cmake DESTINATION ${package_folder})

# MPI's flags are written out, since not every MPI has a pkg-config file.
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_cflags)
list(JOIN mpi_cflags " " mpi_cflags)
list(JOIN MPI_C_LIBRARIES " " mpi_libraries)
configure_file(cmake/keelson.pc.in keelson.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/keelson.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
