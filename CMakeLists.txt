cmake_minimum_required(VERSION 3.22)
project(
  fabricsim
  VERSION 0.2.0
  DESCRIPTION "Discrete-event simulator of AI cluster networks"
  LANGUAGES CXX)

option(BUILD_TESTING "Build the tests" ON)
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
find_package(yaml-cpp REQUIRED)

if(BUILD_TESTING)
  enable_testing()
endif()

foreach(folder core fabrics collectives sim workloads scenarios input study report hwprobe validate
               cli bench)
  add_subdirectory(${folder})
endforeach()
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
include(cmake/Package.cmake)
