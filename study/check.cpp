#include "study/check.hpp"

#include <ctime>
#include <map>
#include <tuple>

#include "fabrics/build.hpp"
#include "input/input_files.hpp"
#include "input/scenario.hpp"
#include "sim/packets/packet_run.hpp"
#include "sim/simulate.hpp"
#include "study/results/token_prices.hpp"
#include "study/run/layout_search.hpp"
#include "workloads/jobs/plan.hpp"

namespace fabricsim {
namespace {

constexpr Bytes at_start_up = 36_MiB;

struct PointVerdict {
  std::optional<std::string> error;
  Warnings warnings;
  std::optional<std::string> refusal;
  std::optional<RunCost> cost;
};

/// Adds the cost of trying each candidate. Throws the first one's Refusal if all are refused.
void add_cost(RunCost& cost, std::span<const Job> jobs, const Fabric& fabric,
              const TimingOptions& model, const Engine& engine) {
  std::vector<std::exception_ptr> refusals;
  for (const Job& job : jobs) {
    try {
      const Simulation simulation{fabric, job.workload, job.placement, model};
      const Estimate forecast =
          engine.takes_shortcuts ? forecast_run(simulation) : estimate_run(simulation, engine);
      check_size(forecast, fabric);
      cost.cpu_time += engine.name == Engine::packet.name ? packets::forecast_packets(simulation)
                                                          : forecast.cpu_time();
      cost.memory = std::max(cost.memory, at_start_up + forecast.memory);
    } catch (const Refusal&) {
      refusals.push_back(std::current_exception());
    }
  }
  if (refusals.size() == jobs.size()) std::rethrow_exception(refusals[0]);
}

/// Several jobs run alone and then together, where one in the background is counted once.
RunCost cost_of(const Scenario& scenario, const Engine& engine) {
  const std::clock_t start = std::clock();
  const std::unique_ptr<Fabric> fabric = build_fabric(scenario.fabric_in_use());
  if (searches_layout(scenario)) {
    const Estimate search =
        within_field("workload", [&] { return estimate_search(scenario, *fabric); });
    return {.cpu_time = search.cpu_time(), .memory = at_start_up + search.memory};
  }
  std::vector<std::vector<Job>> planned =
      plan_each(scenario.jobs, *fabric, scenario.model, scenario.profile);
  if (scenario.jobs.empty()) {
    planned.push_back(within_field("workload", [&] {
      return plan_jobs(scenario.workload, *fabric, scenario.model, scenario.profile);
    }));
  }
  RunCost cost{.cpu_time = Duration(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC)};
  for (const auto& candidates : planned)
    add_cost(cost, candidates, *fabric, scenario.model, engine);
  if (scenario.jobs.empty()) return cost;
  std::vector<JobPart> parts;
  for (const JobTerms& terms : scenario.jobs) {
    parts.push_back({terms, std::make_shared<Job>(std::move(planned[parts.size()].front()))});
  }
  const Job together = merge_jobs(std::move(parts));
  add_cost(cost, {&together, 1}, *fabric, scenario.model, engine);
  return cost;
}

class PointChecker {
 public:
  /// With no engine, it gives no costs.
  PointChecker(const Study& study, const Engine* engine) : study_(study), engine_(engine) {}

  PointVerdict verdict(std::size_t index) {
    PointVerdict verdict;
    try {
      const Point point = study_.point(index);
      const Scenario scenario = read_scenario(point.root());
      point.root().locating([&] {
        verdict.warnings = check_fit(point, scenario);
        if (engine_ != nullptr) verdict.cost = cost_of(scenario, *engine_);
      });
    } catch (const std::exception&) {
      const Error error = current_error();
      if (error.code() == ErrorCode::fault) throw;
      if (error.code() == ErrorCode::bad_input) verdict.error = error.what();
      if (error.code() == ErrorCode::refused) verdict.refusal = error.what();
    }
    return verdict;
  }

 private:
  /// This takes time in proportion to the GPUs, so it is done once for all the sizes and seeds of
  /// a sweep, which cannot change its verdict.
  Warnings check_fit(const Point& point, const Scenario& scenario) {
    std::string design = digest_of(point.without("workload.size")
                                       .signature({"profile", "node", "fabric", "failures",
                                                   "workload", "jobs", "occupied", "storage"}));
    if (const auto known = fitting_.find(design); known != fitting_.end()) return known->second;
    const std::unique_ptr<Fabric> fabric = build_fabric(scenario.fabric);
    const std::uint64_t seed = scenario.model.seed;
    if (scenario.jobs.empty()) {
      within_field("workload", [&] { check_jobs(scenario.workload, *fabric, seed); });
    } else {
      std::ignore = place_each(scenario.jobs, *fabric, seed);
    }
    return fitting_[std::move(design)] =
               cluster_warnings(*fabric, scenario.fabric, scenario.storage);
  }

  const Study& study_;
  const Engine* engine_;
  std::map<std::string, Warnings> fitting_;  ///< By digest, for the designs that passed
};

}  // namespace

StudyCheck check_study(const Study& study, const Engine& engine) {
  PointChecker checker(study, &engine);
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
    if (verdict.refusal) note(check.errors, {"refused", *verdict.refusal});
    check.invalid += verdict.error ? 1 : 0;
    check.refused += verdict.refusal ? 1 : 0;
    if (const auto& cost = verdict.cost)
      check.costs.push_back({index, cost->cpu_time, cost->memory});
    for (const Warning& warning : verdict.warnings) note(check.warnings, warning);
  }
  return check;
}

void require_a_valid_point(const Study& study) {
  PointChecker checker(study, /*engine=*/nullptr);
  const std::optional<std::string> first = checker.verdict(0).error;
  if (!first) return;
  for (std::size_t index = 1; index < study.size(); ++index) {
    if (!checker.verdict(index).error) return;
  }
  throw InputError(*first);
}

}  // namespace fabricsim
