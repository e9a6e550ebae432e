fabricsim_tests(hwprobe fabricsim_hwprobe nlohmann_json::nlohmann_json)
add_dependencies(hwprobe_tests fabricsim fabricsim-probe)
target_compile_definitions(hwprobe_tests PRIVATE FAKES_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

# A stand-in takes a real library's soname, so it has a folder of its own and is never installed.
function(fake_library folder name soversion)
  add_library(fake_${folder} SHARED ${ARGN})
  set_target_properties(
    fake_${folder} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${soversion}
                              LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  add_dependencies(hwprobe_tests fake_${folder})
endfunction()

if(HIP_INCLUDE_DIR)
  add_library(fake_gpu OBJECT fake_gpu/hip.cpp)
  set_target_properties(fake_gpu PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(fake_gpu SYSTEM PUBLIC ${HIP_INCLUDE_DIR})
  target_compile_definitions(fake_gpu PUBLIC __HIP_PLATFORM_AMD__)
  foreach(release 5 6 7)
    fake_library(rocm${release} amdhip64 ${release} $<TARGET_OBJECTS:fake_gpu>)
  endforeach()

  fake_library(cuda12 cuda 1 fake_gpu/cuda.cpp)
  target_link_libraries(fake_cuda12 PRIVATE fake_gpu)
  target_link_options(fake_cuda12 PRIVATE
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/fake_gpu/cuda.map)
  target_include_directories(fake_cuda12 SYSTEM PRIVATE /usr/local/cuda/include)
  target_compile_definitions(hwprobe_tests PRIVATE HAS_FAKE_GPU)
endif()

find_library(LIBFABRIC_LIBRARY fabric)
if(LIBFABRIC_INCLUDE_DIR AND LIBFABRIC_LIBRARY)
  fake_library(fabric fabric 1 fake_fabric/fabric.cpp)
  target_include_directories(fake_fabric SYSTEM PRIVATE ${LIBFABRIC_INCLUDE_DIR})
  target_compile_definitions(fake_fabric PRIVATE REAL_LIBFABRIC="${LIBFABRIC_LIBRARY}")
  target_link_libraries(fake_fabric PRIVATE ${CMAKE_DL_LIBS})
  target_compile_definitions(hwprobe_tests PRIVATE HAS_NET_PROBE)
endif()
