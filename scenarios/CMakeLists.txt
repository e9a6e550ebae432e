include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

file(GLOB_RECURSE files CONFIGURE_DEPENDS *.yaml *.csv *.txt *.xml *.json)
list(FILTER files EXCLUDE REGEX "CMakeLists.txt$")
fabricsim_embed(scenario_files FILES ${files})

install(
  DIRECTORY ./
  DESTINATION ${CMAKE_INSTALL_DATADIR}/fabricsim/scenarios
  USE_SOURCE_PERMISSIONS
  PATTERN CMakeLists.txt EXCLUDE)
