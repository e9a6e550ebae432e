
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

}  // namespace

std::string check_json(const Study& study, const StudyCheck& check) {
  return json_text({{"version", 1},
                    {"name", study.name()},
                    {"runs", study.size()},
                    {"invalid", check.invalid},
                    {"errors", remarks_json(study, check.errors)},
                    {"warnings", remarks_json(study, check.warnings)}});
}

}  // namespace fabricsim
