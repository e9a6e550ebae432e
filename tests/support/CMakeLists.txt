add_library(test_support STATIC main.cpp program.cpp)
target_link_libraries(test_support PUBLIC fabricsim_core Catch2::Catch2)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_property(
  SOURCE program.cpp
  PROPERTY COMPILE_DEFINITIONS SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
           PROGRAM_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
