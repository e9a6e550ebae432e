option(FABRICSIM_REQUIRE_PROBES "Fail without the headers of HIP and libfabric" OFF)

find_package(Threads REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)

# The probes load HIP, CUDA and libfabric as they run, so a build needs only these headers.
# find_package(hip) stops the configuration where hipcc is absent, and host code needs no hipcc.
find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
find_path(LIBFABRIC_INCLUDE_DIR rdma/fabric.h PATHS /opt/amazon/efa/include)

if(NOT LIBFABRIC_INCLUDE_DIR)
  set(left_out net)
endif()
fabricsim_library(
  hwprobe
  PUBLIC fabricsim_core
  PRIVATE Boost::headers nlohmann_json::nlohmann_json pugixml::pugixml PkgConfig::hwloc
          Threads::Threads ${CMAKE_DL_LIBS}
  EXCEPT ${left_out})

function(use_headers name package)
  if(${name}_INCLUDE_DIR)
    target_include_directories(fabricsim_hwprobe SYSTEM PRIVATE ${${name}_INCLUDE_DIR})
    target_compile_definitions(fabricsim_hwprobe PRIVATE FABRICSIM_HAS_${name} ${ARGN})
  elseif(FABRICSIM_REQUIRE_PROBES)
    message(FATAL_ERROR "The probes need the headers of ${package}")
  else()
    message(WARNING "Without the headers of ${package}, the probes will not load that library")
  endif()
endfunction()
use_headers(HIP libamdhip64-dev __HIP_PLATFORM_AMD__)
use_headers(LIBFABRIC libfabric-dev)
