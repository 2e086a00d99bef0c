# A layer is an object library that sees only its own folder and the layers that it links.

add_library(keelson_flags INTERFACE)
target_compile_definitions(keelson_flags INTERFACE _GNU_SOURCE)
# Without contraction, a fused multiply-add happens only where the source writes one.
target_compile_options(keelson_flags INTERFACE
  -ffp-contract=off -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
  -Wformat=2 -Wundef $<$<BOOL:${KEELSON_WERROR}>:-Werror>)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

configure_file(${CMAKE_CURRENT_LIST_DIR}/config.h.in ${PROJECT_BINARY_DIR}/include/keelson/config.h)
target_include_directories(keelson_flags INTERFACE ${PROJECT_BINARY_DIR}/include)

# keelson_add_layer(NAME [BELOW layer] FOLDERS folder...): the C files of each folder.
function(keelson_add_layer name)
  cmake_parse_arguments(LAYER "" "BELOW" "FOLDERS" ${ARGN})
  list(TRANSFORM LAYER_FOLDERS APPEND "/*.c")
  file(GLOB sources CONFIGURE_DEPENDS ${LAYER_FOLDERS})
  add_library(keelson_${name} OBJECT ${sources})
  target_include_directories(keelson_${name} PUBLIC . include)
  target_link_libraries(keelson_${name} PUBLIC keelson_flags)
  if(LAYER_BELOW)
    target_link_libraries(keelson_${name} PUBLIC keelson_${LAYER_BELOW})
  endif()
endfunction()

# libkeelson exports the public symbols alone; the tests link the same objects as an archive.
function(keelson_add_library)
  list(TRANSFORM ARGN PREPEND keelson_ OUTPUT_VARIABLE layers)
  add_library(keelson SHARED)
  add_library(Keelson::keelson ALIAS keelson)
  target_link_libraries(keelson PRIVATE ${layers} PUBLIC MPI::MPI_C m)
  target_include_directories(keelson INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  foreach(layer ${ARGN})
    target_include_directories(keelson INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${layer}/include>)
  endforeach()
  set_target_properties(keelson PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

  add_library(keelson_internal STATIC EXCLUDE_FROM_ALL)
  target_link_libraries(keelson_internal PUBLIC ${layers})
endfunction()
