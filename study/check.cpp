#include "study/check.hpp"

#include <map>

#include "core/lists.hpp"
#include "fabrics/build.hpp"
#include "input/input_files.hpp"
#include "input/scenario.hpp"
#include "workloads/job.hpp"

namespace fabricsim {
namespace {

struct PointVerdict {
  std::optional<std::string> error;
  Warnings warnings;
};

class PointChecker {
 public:
  explicit PointChecker(const Study& study) : study_(study) {}

  PointVerdict verdict(std::size_t index) {
    try {
      const Point point = study_.point(index);
      const Scenario scenario = read_scenario(point.root());
      return {.warnings = point.root().locating([&] { return check_fit(point, scenario); })};
    } catch (const std::exception&) {
      const Error error = current_error();
      if (error.code() == ErrorCode::fault) throw;
      if (error.code() == ErrorCode::bad_input) return {error.what()};
    }
    return {};
  }

 private:
  /// This takes time in proportion to the GPUs, so it is done once for all the sizes and seeds of
  /// a sweep, which cannot change its verdict.
  Warnings check_fit(const Point& point, const Scenario& scenario) {
    std::string design =
        digest_of(point.without("workload.size")
                      .signature({"profile", "node", "fabric", "failures", "workload"}));
    if (const auto known = fitting_.find(design); known != fitting_.end()) return known->second;
    const std::unique_ptr<Fabric> fabric = build_fabric(scenario.fabric);
    within_field("workload", [&] { check_jobs(scenario.workload, *fabric); });
    return fitting_[std::move(design)] = fabric->warnings();
  }

  const Study& study_;
  std::map<std::string, Warnings> fitting_;  ///< By digest, for the designs that passed
};

}  // namespace

StudyCheck check_study(const Study& study) {
  PointChecker checker(study);
  StudyCheck check;
  std::map<std::string, std::size_t> positions;  // By message
  for (std::size_t index = 0; index < study.size(); ++index) {
    const auto note = [&](std::vector<Remark>& remarks, const Warning& said) {
      const auto [entry, fresh] = positions.emplace(said.message, remarks.size());
      if (fresh) remarks.push_back({said.code, said.message, index});
      ++remarks[entry->second].points;
    };
    const PointVerdict verdict = checker.verdict(index);
    if (verdict.error) note(check.errors, {"", *verdict.error});
    for (const Warning& warning : verdict.warnings) note(check.warnings, warning);
  }
  check.invalid = sum_of(check.errors, &Remark::points);
  return check;
}

void require_a_valid_point(const Study& study) {
  PointChecker checker(study);
  const std::optional<std::string> first = checker.verdict(0).error;
  if (!first) return;
  for (std::size_t index = 1; index < study.size(); ++index) {
    if (!checker.verdict(index).error) return;
  }
  throw InputError(*first);
}

}  // namespace fabricsim
