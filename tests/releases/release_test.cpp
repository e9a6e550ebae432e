// What users wrote against a release, or stored with it, must keep working. See README.md.

#include <algorithm>
#include <filesystem>
#include <map>
#include <regex>
#include <set>
#include <sstream>

#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "hwprobe/results.hpp"
#include "input/scenario.hpp"
#include "study/results/result_json.hpp"
#include "study/run/store.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {
namespace {

using Json = nlohmann::ordered_json;
using Words = std::vector<std::string>;

std::string release_path(const std::string& name) {
  return source_path("tests/releases/0.1.0/" + name);
}

std::string released(const std::string& name) { return read_file(release_path(name), 16_MiB); }

Words split(const std::string& text, char separator) {
  Words parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

Finished run_in_release(const std::string& arguments) {
  Words command{"env", "-C", release_path(""), built_program("fabricsim")};
  for (const std::string& word : split(arguments, ' ')) command.push_back(word);
  return run_program(command);
}

void check_names(const Json& old, const Json& now) {
  const Json fields = old.flatten();
  for (const auto& field : fields.items()) {
    CAPTURE(field.key());
    const std::string in_first_point =
        std::regex_replace(field.key(), std::regex("points/[0-9]+"), "points/0");
    CHECK(now.contains(Json::json_pointer(in_first_point)));
  }
}

/// The release dealt hidden time out to the dimensions in a fixed order, so only the sum must stay.
void check_exposed(const Json& old_step, const Json& step, double tolerance) {
  double moved = 0;
  for (const auto& [dimension, time] : old_step["exposed_s"].items()) {
    moved += step["exposed_s"].at(dimension).get<double>() - time.get<double>();
    CHECK(step.at("exposed_latency_s").at(dimension) <= step["exposed_s"][dimension]);
  }
  CHECK(std::abs(moved) <= tolerance * old_step["compute_s"].get<double>());
}

/// Every released field is there, with its value. New fields may join them, and prose may change.
void check_fields(const Json& old, const Json& now, double tolerance,
                  const std::string& path = "") {
  static const std::set<std::string> prose = {"program_version", "message", "verdict", "notes",
                                              "node_yaml"};
  CAPTURE(path);
  if (old.is_object()) {
    const bool coarsened = old.contains("training") && now.value("method", "") == "approximate";
    if (coarsened || old.value("method", "") == "approximate")
      tolerance = 0.01;  // Each is within 0.5%
    for (const auto& [key, value] : old.items()) {
      CAPTURE(key);
      REQUIRE(now.contains(key));
      if (key == "exposed_s") {
        check_exposed(old, now, tolerance);
      } else if (!prose.contains(key) && key != "exposed_latency_s" &&
                 !(coarsened && key == "method")) {
        check_fields(value, now[key], tolerance, (path + "/").append(key));
      }
    }
  } else if (old.is_array()) {
    REQUIRE(now.size() == old.size());
    for (std::size_t index = 0; index < old.size(); ++index) {
      check_fields(old[index], now[index], tolerance, path + "/" + std::to_string(index));
    }
  } else if (old.is_number_float()) {
    CHECK(now.get<double>() == Approx(old.get<double>()).epsilon(tolerance).margin(1e-13));
  } else {
    CHECK(now == old);
  }
}

constexpr double rounding = 1e-8;

/// `best` has more to try than in the release, so it may be a faster baseline. `auto` has corrected
/// costs, and so no speed-up over a baseline on links alone.
void check_output(Json old, Json now) {
  bool best_is_faster = false;
  const bool lists_runs = old.contains("runs") && old["runs"].is_array();  // `check` counts them
  for (std::size_t index = 0; lists_runs && index < old["runs"].size(); ++index) {
    Json& was = old["runs"][index];
    Json& is = now.at("runs").at(index);
    const auto is_new = [](const Json& run) { return run.value("inter_node", "ring") != "ring"; };
    if (was.contains("protocol")) {
      was.erase("speedup");
      check_names(was, is);
      was = Json::object();
    } else if (was.contains("candidates")) {
      std::erase_if(is.at("candidates").get_ref<Json::array_t&>(), is_new);
      if (!is_new(is)) continue;
      best_is_faster = true;
      CHECK(is["time_s"] < was["time_s"]);
      check_names(was, is);
      was = {{"candidates", was["candidates"]}};
    } else if (best_is_faster && was.contains("speedup")) {
      CHECK(is.at("speedup") < was["speedup"]);
      was.erase("speedup");
    }
  }
  if (best_is_faster) {
    check_names(old.at("seeds"), now.at("seeds"));
    old.erase("seeds");
  }
  check_fields(old, now, rounding);
}

TEST_CASE("each command still prints every released field") {
  for (const std::string& line : split(released("commands.tsv"), '\n')) {
    CAPTURE(line);
    const Words columns = split(line, '\t');
    const std::string old = released(columns[0]);
    const std::string now = run_in_release(columns[1]).out;
    if (columns[0].ends_with(".csv")) {
      // Scripts may count columns, so new ones come last.
      CHECK(now.starts_with(old.substr(0, old.find('\n'))));
    } else if (columns[1].starts_with("validate")) {
      // The library's costs have been corrected, and so has the reading of the probes' files.
      check_names(Json::parse(old), Json::parse(now));
    } else {
      check_output(Json::parse(old), Json::parse(now));
    }
  }
}

TEST_CASE("calibrate still prints every released field") {
  const Scratch scratch;
  const Json now = Json::parse(run_in_release("calibrate cluster.yaml all_reduce.log --format json "
                                              "--out " +
                                              scratch.path("profile.yaml"))
                                   .out);
  check_names(Json::parse(released("calibrate.json")), now);  // A better fit changes the values
}

void check_examples(bool slow_ones) {
  const std::set<std::string> slow = {"allreduce-algorithms", "gpt3-scaling", "llama3-step",
                                      "moe-rail-only", "torus-64x64"};
  for (const auto& file : std::filesystem::directory_iterator(release_path("examples"))) {
    const std::string name = file.path().stem();
    if (slow.contains(name) != slow_ones) continue;
    CAPTURE(name);
    Words command = {"run", name == "first-study" ? "flat-allreduce" : name, "--format", "json"};
    if (name == "llama3-step") {
      command.insert(command.end(), {"--set=profile=null", "--set=workload.training.sharding=fsdp",
                                     "--set=workload.training.interleave=1",
                                     "--set=workload.training.gpu_flops=400TFLOP/s"});
    }
    check_output(Json::parse(released("examples/" + name + ".json")),
                 Json::parse(run_fabricsim(command).out));
  }
}

TEST_CASE("the quick examples give the released results") { check_examples(false); }

// Hidden from the sanitizers' run, where these take minutes.
TEST_CASE("the slow examples give the released results", "[.slow]") { check_examples(true); }

TEST_CASE("each command still takes every released flag") {
  std::map<std::string, std::string> help;
  for (const std::string& line : split(released("flags.tsv"), '\n')) {
    CAPTURE(line);
    const Words columns = split(line, '\t');
    std::string& text = help[columns[0]];
    if (text.empty()) {
      text = run_in_release(columns[0].empty() ? "--help" : columns[0] + " --help").out;
      std::ranges::replace(text, ',', ' ');
    }
    CHECK_THAT(text, mentions(" " + columns[1] + " "));
  }
}

void list_keys(const Json& root, const Json& schema, const std::string& path,
               std::set<std::string>& keys) {
  if (!schema.is_object()) return;
  if (schema.contains("$ref")) {
    list_keys(root, root.at(Json::json_pointer(schema["$ref"].get<std::string>().substr(1))), path,
              keys);
  }
  const Json properties = schema.value("properties", Json::object());
  for (const auto& [name, property] : properties.items()) {
    std::string key = path.empty() ? "" : path + ".";
    key += name;
    keys.insert(key);
    list_keys(root, property, key, keys);
  }
  for (const Json& choice : schema.value("enum", Json::array())) {
    keys.insert(path + "=" + (choice.is_string() ? choice.get<std::string>() : choice.dump()));
  }
  for (const char* joint : {"anyOf", "oneOf", "allOf"}) {
    for (const Json& option : schema.value(joint, Json::array()))
      list_keys(root, option, path, keys);
  }
  list_keys(root, schema.value("items", Json()), path + "[]", keys);
}

TEST_CASE("scenarios still take every released key and choice") {
  const Json schema = Json::parse(run_fabricsim({"schema"}).out);
  std::set<std::string> keys;
  list_keys(schema, schema, "", keys);
  for (const std::string& key : split(released("keys.txt"), '\n')) {
    CAPTURE(key);
    CHECK(keys.contains(key));
  }
}

TEST_CASE("a released results folder opens whole") {
  const std::vector<StoredStudy> studies = load_stored({release_path("results")});
  REQUIRE(studies.size() == 1);
  const StoredStudy& stored = studies[0];
  CHECK(stored.program_version == "0.1.0");
  CHECK(stored.missing.empty());
  const Json keys = Json::parse(released("results/study.json"))["runs"];
  REQUIRE(stored.results.size() == keys.size());
  for (const Result& result : stored.results) {
    const std::string file = "results/runs/" + keys[result.index].get<std::string>() + ".json";
    check_fields(Json::parse(released(file))["result"], result_json(result), 0);
    CHECK_NOTHROW(read_scenario(stored.study.point(result.index).root()));
  }
}

TEST_CASE("released results and comparisons make a report") {
  const Scratch scratch;
  REQUIRE(run_in_release("report results validate.json --out " + scratch.path("r.html")).status ==
          0);
  const std::string page = read_file(scratch.path("r.html"), 16_MiB);
  CHECK_THAT(page, mentions("One run of every kind") && mentions("runs are by fabricsim 0.1.0"));
  CHECK_THAT(page, mentions("all_reduce.log"));
}

TEST_CASE("running into a released folder loses none of its runs") {
  const Scratch scratch;
  std::filesystem::copy(release_path("results"), scratch.path("results"),
                        std::filesystem::copy_options::recursive);
  // Two of its variants never finish.
  CHECK(run_in_release("run study.yaml --out " + scratch.path("results")).status == 3);
  for (const auto& run : std::filesystem::directory_iterator(release_path("results/runs"))) {
    const std::string name = "results/runs/" + run.path().filename().string();
    CHECK(read_file(scratch.path(name), 16_MiB) == released(name));
  }
}

TEST_CASE("released probe files open whole") {
  const std::string name = GENERATE("probe-peer.json", "probe-net.json");
  const std::string text = released(name);
  const std::string again = std::visit([](const auto& result) { return to_json_text(result); },
                                       read_probe_result(text, name));
  check_fields(Json::parse(text), Json::parse(again), 0);
}

}  // namespace
}  // namespace fabricsim
