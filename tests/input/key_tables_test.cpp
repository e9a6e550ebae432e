#include <cctype>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "core/files.hpp"
#include "input/keys.hpp"
#include "input/scenario.hpp"
#include "study/schema.hpp"
#include "study/study.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {
namespace {

/// Every key below `form` by its dotted name. A list's items add nothing to the name.
void collect_keys(const Form& form, const std::string& prefix,
                  std::multimap<std::string, const Form*>& keys) {
  for (const Form& part : form.parts) {
    const bool is_key = form.kind == Form::Kind::section;
    const std::string name = is_key ? prefix + "." + std::string(part.name) : prefix;
    keys.emplace(name, &part);
    collect_keys(part, name, keys);
  }
}

std::vector<std::string> pages_of(const std::string& key) {
  const auto under = [&](const std::string& section) {
    return key.starts_with("." + section + ".");
  };
  if (under("jobs.workload") || under("workloads.workload"))
    return pages_of(key.substr(key.find(".workload.")));
  if (under("workloads")) return {"design.md"};
  if (key.find(".checkpoint.model") != std::string::npos) return {"training.md", "jobs.md"};
  if (under("jobs") || under("storage") || under("reliability") || under("workload.checkpoint"))
    return {"jobs.md"};
  if (key.starts_with(".fabric.transport")) return {"packets.md"};
  if (under("fabric.prices") || under("fabric.building")) return {"costs.md"};
  if (under("fabric") || under("node")) return {"fabrics.md", "clusters.md"};
  if (under("failures")) return {"failures.md"};
  if (under("workload.trace")) return {"traces.md"};
  if (under("workload.training")) return {"training.md"};
  if (key.ends_with(".algorithm")) return {"collectives.md", "workloads.md"};
  if (under("workload")) return {"workloads.md", "collectives.md", "placement.md"};
  return {"scenarios.md"};
}

/// The words that these pages give as code, examples aside.
std::set<std::string> code_words(const std::vector<std::string>& pages) {
  std::set<std::string> words;
  for (const std::string& page : pages) {
    std::istringstream text(read_file(source_path("docs/" + page), 1_MiB));
    for (std::string line; std::getline(text, line);) {
      bool in_code = false;
      std::string word;
      for (const char letter : line) {
        if (in_code && (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' ||
                        letter == '-')) {
          word += letter;
        } else {
          words.insert(std::exchange(word, ""));
          in_code = in_code != (letter == '`');
        }
      }
    }
  }
  return words;
}

struct Pump {
  std::uint32_t strokes = 3;
  Duration pause;
  std::optional<Bandwidth> rate;
};

}  // namespace

TEST_CASE("the docs list every key and every name of a choice") {
  std::multimap<std::string, const Form*> keys;
  collect_keys(study_form(), "", keys);
  collect_keys(range_form(), "", keys);
  REQUIRE(keys.contains(".workload.ops.moe.top_k"));
  std::map<std::vector<std::string>, std::set<std::string>> words;
  std::set<std::string> missing;
  for (const auto& [key, form] : keys) {
    const std::vector<std::string> pages = pages_of(key);
    if (!words.contains(pages)) words[pages] = code_words(pages);
    if (!words[pages].contains(key.substr(key.rfind('.') + 1)))
      missing.insert(pages[0] + ": " + key);
    // The names of algorithms are in one place for all the keys that take them.
    if (form->kind != Form::Kind::choice || key.find(".training.algorithms") != std::string::npos)
      continue;
    for (const std::string& name : form->words) {
      if (!words[pages].contains(name))
        missing.insert(fmt::format("{}: {}={}", pages[0], key, name));
    }
  }
  CAPTURE(missing);
  CHECK(missing.empty());
}

TEST_CASE("the table of fabrics has a row for each type") {
  std::multimap<std::string, const Form*> keys;
  collect_keys(study_form(), "", keys);
  const std::string page = read_file(source_path("docs/fabrics.md"), 1_MiB);
  const std::vector<std::string>& types = keys.find(".fabric.type")->second->words;
  REQUIRE_FALSE(types.empty());
  for (const std::string& type : types) {
    CAPTURE(type);
    CHECK(page.find("\n| `" + type + "` |") != std::string::npos);
  }
}

TEST_CASE("a row gives a key its member, range and default") {
  const Keys<Pump> keys{{"strokes", &Pump::strokes, takes::count(1, 9), "How many"},
                        {"pause", &Pump::pause, takes::time().required("the wait"), "Between them"},
                        {"rate", &Pump::rate, takes::rate(), "Unlimited if absent"}};
  const auto read = [&](const std::string& yaml) { return keys.read(parse_section(yaml)); };
  const Pump plain = read("pause: 2ms");
  CHECK(plain.strokes == 3);
  CHECK(plain.pause == near(2_ms));
  CHECK_FALSE(plain.rate);
  CHECK(read("{pause: 0, strokes: 9, rate: 8Gbps}").rate.value() == near(1_GBps));
  CHECK_THROWS_WITH(read("strokes: 1"), "test.yaml:1: pause: missing; give the wait");
  CHECK_THROWS_WITH(read("{pause: 0, strokes: 10}"), mentions("over the limit of 9"));
  CHECK_THROWS_WITH(read("{pause: 0, stroke: 1}"), mentions("did you mean strokes?"));
  CHECK(keys.form().parts.at(0).most == 9);
}

TEST_CASE("a profile that holds no costs is refused") {
  const Scratch scratch;
  const auto read = [&](const std::string& profile) {
    scratch.write("p.yaml", profile);
    const std::string file = scratch.write("s.yaml",
                                           "fabric: {type: fat-tree, gpus: 2}\nworkload: "
                                           "{collective: allreduce, size: 1}\nprofile: p.yaml");
    return read_scenario(Study::load(file).point(0).root());
  };
  const std::string empty = GENERATE("", "\n \n", "\xef\xbb\xbf", "# cut off\n", "---\n", "{}",
                                     "null", "version: 1\nname: mine\n", "version: 1\nlinks:\n");
  CAPTURE(empty);
  CHECK_THROWS_WITH(read(empty), mentions("s.yaml:3: profile: \"p.yaml\" holds no costs"));
  CHECK(read("model: {overhead: 2us}").model.overhead == near(2_us));
}

}  // namespace fabricsim
