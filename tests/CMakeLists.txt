find_package(Catch2 REQUIRED)

# Optimising assertions takes far longer than running them.
add_compile_options(-O0)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
