# fabricsim_embed(NAME FILES file... [BASE folder])
# Makes the library fabricsim_NAME. Its header, "NAME.hpp", declares
# `std::span<const EmbeddedFile> NAME()`, whose paths are relative to BASE (the calling folder).
function(fabricsim_embed name)
  cmake_parse_arguments(arg "" "BASE" "FILES" ${ARGN})
  if(NOT arg_BASE)
    set(arg_BASE ${CMAKE_CURRENT_SOURCE_DIR})
  endif()
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(
    CONFIGURE
    OUTPUT ${stem}.hpp
    CONTENT [[
#pragma once
#include <span>
#include "core/files.hpp"
namespace fabricsim { std::span<const EmbeddedFile> @name@(); }
]])
  add_custom_command(
    OUTPUT ${stem}.cpp
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DBASE=${arg_BASE} "-DFILES=${arg_FILES}"
            -DOUTPUT=${stem}.cpp -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${arg_FILES} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMENT "Embedding ${name}"
    VERBATIM)
  add_library(fabricsim_${name} STATIC ${stem}.cpp)
  set_target_properties(fabricsim_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # Not linted
  target_compile_options(fabricsim_${name} PRIVATE -Wno-overlength-strings)
  target_include_directories(fabricsim_${name} PUBLIC ${PROJECT_SOURCE_DIR}
                                                      ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# Run as a script, at build time, this file writes the source.
if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  foreach(file IN LISTS FILES)
    file(RELATIVE_PATH path ${BASE} ${file})
    file(SIZE ${file} size)
    file(READ ${file} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND entries "    {\"${path}\", {\"${escaped}\", ${size}}},\n")
  endforeach()
  file(
    WRITE ${OUTPUT}
    "#include <initializer_list>\n#include \"${NAME}.hpp\"\n"
    "std::span<const fabricsim::EmbeddedFile> fabricsim::${NAME}() {\n"
    "  static const std::initializer_list<EmbeddedFile> files = {\n${entries}  };\n"
    "  return {files.begin(), files.size()};\n}\n")
endif()
