#include <cmath>

#include <nlohmann/json.hpp>

#include "report/data/outputs.hpp"

namespace fabricsim {
namespace {

Json remarks_json(const Study& study, const std::vector<Remark>& remarks) {
  auto all = Json::array();
  for (const auto& [code, message, first, points] : remarks) {
    all.push_back({{"message", message},
                   {"runs", points},
                   {"variant", study.variant(first)},
                   {"params", params_json(study.params(first))}});
    if (!code.empty()) all.back()["code"] = code;
  }
  return all;
}

Json costs_json(const Study& study, const std::vector<RunCost>& costs) {
  auto all = Json::array();
  for (const auto& [point, cpu_time, memory] : costs) {
    all.push_back({{"variant", study.variant(point)},
                   {"params", params_json(study.params(point))},
                   {"cpu_s", cpu_time.seconds()},
                   {"memory_bytes", std::round(memory.count())}});
  }
  return all;
}

}  // namespace

std::string check_json(const Study& study, const StudyCheck& check) {
  return json_text({{"version", 1},
                    {"name", study.name()},
                    {"runs", study.size()},
                    {"invalid", check.invalid},
                    {"refused", check.refused},
                    {"errors", remarks_json(study, check.errors)},
                    {"warnings", remarks_json(study, check.warnings)},
                    {"costs", costs_json(study, check.costs)}});
}

}  // namespace fabricsim
