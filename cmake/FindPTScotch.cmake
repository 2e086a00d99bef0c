# Finds PT-Scotch 7 or later, under PTScotch_ROOT if that is set, as the target PTScotch::PTScotch.
# Its error library is left out: Keelson has the two handlers itself.

find_path(PTScotch_INCLUDE_DIR ptscotch.h PATH_SUFFIXES scotch)
find_library(PTScotch_LIBRARY ptscotch)
find_library(PTScotch_SERIAL_LIBRARY scotch)
mark_as_advanced(PTScotch_INCLUDE_DIR PTScotch_LIBRARY PTScotch_SERIAL_LIBRARY)

if(PTScotch_INCLUDE_DIR)
  file(STRINGS ${PTScotch_INCLUDE_DIR}/scotch.h version_line REGEX "^#define SCOTCH_VERSION +[0-9]")
  string(REGEX MATCH "[0-9]+" PTScotch_VERSION "${version_line}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(PTScotch
  REQUIRED_VARS PTScotch_LIBRARY PTScotch_SERIAL_LIBRARY PTScotch_INCLUDE_DIR
  VERSION_VAR PTScotch_VERSION
  REASON_FAILURE_MESSAGE
    "Install libptscotch-dev, set PTScotch_ROOT, or build with -DKEELSON_SCOTCH=OFF.")

if(PTScotch_FOUND AND NOT TARGET PTScotch::PTScotch)
  find_package(Threads REQUIRED)
  add_library(PTScotch::PTScotch UNKNOWN IMPORTED)
  set_target_properties(PTScotch::PTScotch PROPERTIES
    IMPORTED_LOCATION ${PTScotch_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${PTScotch_INCLUDE_DIR}
    INTERFACE_LINK_LIBRARIES "${PTScotch_SERIAL_LIBRARY};MPI::MPI_C;Threads::Threads;m")
endif()
