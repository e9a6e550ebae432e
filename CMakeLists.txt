cmake_minimum_required(VERSION 3.22)
project(
  fabricsim
  VERSION 0.5.0
  DESCRIPTION "Discrete-event simulator of AI cluster networks"
  LANGUAGES CXX)

option(BUILD_TESTING "Build the tests" ON)
option(FABRICSIM_PROBE_ONLY "Build fabricsim-probe alone, which needs no SimGrid" OFF)
option(FABRICSIM_WERROR "Treat warnings as errors" OFF)
option(FABRICSIM_REQUIRE_TESTS "Fail if a test lacks a program that it needs" OFF)
option(FABRICSIM_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Targets.cmake)

find_package(PkgConfig REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(spdlog REQUIRED)

if(FABRICSIM_PROBE_ONLY)
  set(folders core hwprobe cli)
else()
  find_package(yaml-cpp REQUIRED)
  set(folders core fabrics collectives sim workloads scenarios input study report hwprobe validate
              cli bench)
  if(BUILD_TESTING)
    enable_testing()
    list(APPEND folders tests)
  endif()
endif()
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()
include(cmake/Package.cmake)
