# What both programs share: the parser, signals, and the probes' commands.
file(GLOB shared CONFIGURE_DEPENDS command.cpp signals.cpp probe_*.cpp)
list(FILTER shared EXCLUDE REGEX "main.cpp$")
add_library(fabricsim_commands STATIC ${shared})
target_link_libraries(fabricsim_commands PUBLIC fabricsim_hwprobe spdlog::spdlog PRIVATE CLI11::CLI11)

add_executable(fabricsim-probe probe_main.cpp)
target_link_libraries(fabricsim-probe PRIVATE fabricsim_commands)
install(TARGETS fabricsim-probe)
if(FABRICSIM_PROBE_ONLY)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${shared} ${CMAKE_CURRENT_SOURCE_DIR}/probe_main.cpp)
add_executable(fabricsim ${sources})
target_link_libraries(fabricsim PRIVATE fabricsim_commands fabricsim_report fabricsim_study
                                        fabricsim_validate nlohmann_json::nlohmann_json)
install(TARGETS fabricsim)

# Editors need the schema as a file.
set(schema ${CMAKE_CURRENT_BINARY_DIR}/scenario.schema.json)
add_custom_command(TARGET fabricsim POST_BUILD COMMAND fabricsim schema > ${schema} BYPRODUCTS ${schema})
install(FILES ${schema} DESTINATION ${CMAKE_INSTALL_DATADIR}/fabricsim/scenarios)
