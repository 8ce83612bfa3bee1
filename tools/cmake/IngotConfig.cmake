# find_package(Ingot) gives the program Ingot::ingot and this function:
#
#   ingot_add_model(NAME MODEL file.onnx [SHARED | STATIC | SOURCE]
#                   [DIMS seq=1..512 ...] [STATE past.*=present.* ...]
#                   [TRAIN head.* ... LOSS mse OPTIMIZER adam] [WEIGHTS_FROM file]
#                   [OPTIONS --werror ...])
#
# NAME becomes an ordinary library target that carries NAME.h. docs/build.md has
# the details.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(Ingot_FOUND FALSE)
  set(Ingot_NOT_FOUND_MESSAGE "Ingot needs CMake 3.20 or later")
  return()
endif()
cmake_policy(VERSION 3.20)

get_filename_component(Ingot_EXECUTABLE
  "${CMAKE_CURRENT_LIST_DIR}/../../../bin/ingot" ABSOLUTE)
if(NOT TARGET Ingot::ingot)
  add_executable(Ingot::ingot IMPORTED GLOBAL)
  set_target_properties(Ingot::ingot PROPERTIES
    IMPORTED_LOCATION "${Ingot_EXECUTABLE}")
endif()

# The options that follow from a cross toolchain file.
function(_ingot_cross_options result)
  set(compiler "${CMAKE_CXX_COMPILER}")
  set(triple "${CMAKE_CXX_COMPILER_TARGET}")
  set(flags "${CMAKE_CXX_FLAGS}")
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    set(compiler "${CMAKE_C_COMPILER}")
    set(triple "${CMAKE_C_COMPILER_TARGET}")
    set(flags "${CMAKE_C_FLAGS}")
  endif()
  if(NOT triple)
    execute_process(COMMAND "${compiler}" -dumpmachine
      OUTPUT_VARIABLE triple OUTPUT_STRIP_TRAILING_WHITESPACE
      COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set(options --target "${triple}" --cxx "${compiler}")
  if(flags)
    list(APPEND options "--cxxflags=${flags}")
  endif()
  if(CMAKE_SYSROOT)
    list(APPEND options --sysroot "${CMAKE_SYSROOT}")
  endif()
  set(${result} "${options}" PARENT_SCOPE)
endfunction()

# Ingot builds the library, which then replaces that of a target with no code of
# its own. Unlike an imported target, that one can be installed and exported.
function(_ingot_add_binary name kind folder model)
  set(library
    "${folder}/${CMAKE_${kind}_LIBRARY_PREFIX}${name}${CMAKE_${kind}_LIBRARY_SUFFIX}")
  string(TOLOWER "${kind}" emit)
  # CMake reads the depfile, even where Make runs the command.
  add_custom_command(OUTPUT "${library}" "${folder}/${name}.h"
    COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKELEVEL
      ${ARGN} --emit ${emit} -o "${library}" --depfile "${folder}.d"
    DEPENDS "${model}" "$<TARGET_FILE:Ingot::ingot>"
    DEPFILE "${folder}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling the model ${name}"
    VERBATIM)

  set(anchor "${folder}_anchor.c")
  if(NOT CMAKE_C_COMPILER_LOADED)
    string(APPEND anchor pp)
  endif()
  file(CONFIGURE OUTPUT "${anchor}" CONTENT "typedef int ingot_anchor;\n")
  set_source_files_properties("${anchor}" PROPERTIES OBJECT_DEPENDS "${library}")
  add_library(${name} ${kind} "${anchor}" "${folder}/${name}.h")
  add_custom_command(TARGET ${name} POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E copy "${library}" "$<TARGET_FILE:${name}>"
    VERBATIM)
  if(WIN32 AND kind STREQUAL "SHARED")
    add_custom_command(TARGET ${name} POST_BUILD
      COMMAND "${CMAKE_COMMAND}" -E copy "${library}.a"
        "$<TARGET_LINKER_FILE:${name}>"
      VERBATIM)
  endif()

  # The library's file name is recorded in it, and it has no RPATH to edit.
  set_target_properties(${name} PROPERTIES
    DEBUG_POSTFIX "" SKIP_BUILD_RPATH ON INSTALL_RPATH "")
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  if(kind STREQUAL "STATIC" AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_libraries(${name} INTERFACE m pthread)
  endif()
endfunction()

function(_ingot_read_depfile result path)
  file(READ "${path}" text)
  string(REGEX REPLACE "\n.*" "" text "${text}")
  string(REGEX MATCHALL "([^ \n\\]|\\\\.)+" words "${text}")
  list(REMOVE_AT words 0)
  list(TRANSFORM words REPLACE "\\\\(.)" "\\1")
  string(REPLACE "$$" "$" words "${words}")
  set(${result} "${words}" PARENT_SCOPE)
endfunction()

# Which source files there are depends on the model, so they are written while
# CMake configures.
function(_ingot_add_source name folder)
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    message(FATAL_ERROR "ingot_add_model: SOURCE needs CXX among the project's languages")
  endif()
  file(CONFIGURE OUTPUT "${folder}.options" CONTENT "@ARGN@" @ONLY)
  set(stale TRUE)
  if(EXISTS "${folder}.d" AND EXISTS "${folder}/${name}.h")
    _ingot_read_depfile(inputs "${folder}.d")
    set(stale FALSE)
    foreach(input IN LISTS inputs ITEMS "${folder}.options")
      if("${input}" IS_NEWER_THAN "${folder}/${name}.h")
        set(stale TRUE)
      endif()
    endforeach()
  endif()
  if(stale)
    message(STATUS "Compiling the model ${name}")
    execute_process(
      COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKELEVEL
        ${ARGN} --emit source -o "${folder}" --depfile "${folder}.d"
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      COMMAND_ERROR_IS_FATAL ANY)
    _ingot_read_depfile(inputs "${folder}.d")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
  add_subdirectory("${folder}" "${folder}_build")
endfunction()

function(ingot_add_model name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SHARED;STATIC;SOURCE"
    "MODEL;LOSS;OPTIMIZER;WEIGHTS_FROM" "DIMS;STATE;TRAIN;OPTIONS")
  set(kind "")
  foreach(candidate SHARED STATIC SOURCE)
    if(arg_${candidate})
      list(APPEND kind ${candidate})
    endif()
  endforeach()
  if(NOT arg_MODEL OR arg_UNPARSED_ARGUMENTS OR kind MATCHES ";")
    message(FATAL_ERROR "usage: ingot_add_model(NAME MODEL FILE "
      "[SHARED | STATIC | SOURCE] [DIMS ...] [STATE ...] [OPTIONS ...])")
  endif()
  if(NOT kind AND BUILD_SHARED_LIBS)
    set(kind SHARED)
  elseif(NOT kind)
    set(kind STATIC)
  endif()

  get_filename_component(model "${arg_MODEL}" ABSOLUTE)
  get_target_property(ingot Ingot::ingot IMPORTED_LOCATION)
  set(command "${ingot}" compile "${model}" --quiet --name "${name}")
  if(CMAKE_CROSSCOMPILING AND NOT arg_OPTIONS MATCHES "(^|;)--target")
    _ingot_cross_options(cross)
    list(APPEND command ${cross})
  endif()
  list(TRANSFORM arg_DIMS PREPEND --dim=)
  list(TRANSFORM arg_STATE PREPEND --state=)
  list(TRANSFORM arg_TRAIN PREPEND --train=)
  list(TRANSFORM arg_LOSS PREPEND --loss=)
  list(TRANSFORM arg_OPTIMIZER PREPEND --optimizer=)
  if(arg_WEIGHTS_FROM)
    cmake_path(ABSOLUTE_PATH arg_WEIGHTS_FROM)
    list(APPEND command "--weights-from=${arg_WEIGHTS_FROM}")
  endif()
  list(APPEND command ${arg_TRAIN} ${arg_LOSS} ${arg_OPTIMIZER})
  list(APPEND command ${arg_DIMS} ${arg_STATE} ${arg_OPTIONS})

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/ingot_models/${name}")
  if(kind STREQUAL "SOURCE")
    _ingot_add_source(${name} "${folder}" ${command})
  else()
    _ingot_add_binary(${name} ${kind} "${folder}" "${model}" ${command})
  endif()
  set_target_properties(${name} PROPERTIES
    PUBLIC_HEADER "${folder}/${name}.h" INGOT_FOLDER "${folder}")
endfunction()
