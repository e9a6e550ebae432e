find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
find_path(PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED DOC "The headers of protozero")

fabricsim_library(
  input
  PUBLIC fabricsim_workloads
  PRIVATE fabricsim_scenario_files Boost::headers nlohmann_json::nlohmann_json pugixml::pugixml
          simdjson::simdjson spdlog::spdlog yaml-cpp ZLIB::ZLIB)
target_include_directories(fabricsim_input SYSTEM PRIVATE ${PROTOZERO_INCLUDE})
