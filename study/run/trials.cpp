#include "study/run/trials.hpp"

#include <algorithm>
#include <numeric>

#include "sim/analysis/least_time.hpp"
#include "sim/work_limit.hpp"
#include "workloads/refinement.hpp"

namespace fabricsim {
namespace {

/// Times that differ only by rounding tie, so that both engines choose the earlier candidate.
bool beats(const Trial& trial, const Trial& other) {
  return !trial.error && (other.error || trial.outcome.time < other.outcome.time * (1 - 1e-9));
}

void attempt(Trial& trial, const std::function<Outcome()>& run) {
  try {
    trial.outcome = run();
  } catch (const Error& error) {
    trial.outcome = {};
    trial.error = error;
  }
}

/// All zero for runs that are quick enough to give every candidate its time, or are asked to.
std::vector<Duration> bounds_of(const std::vector<Job>& candidates,
                                const std::vector<Estimate>& estimates, const Fabric& fabric,
                                const TimingOptions& model) {
  constexpr double many_flows = 200'000;
  const bool prunes = candidates.size() > 1 && candidates[0].costs == CostModel::library &&
                      model.tolerance > 0 &&
                      std::ranges::max(estimates, {}, &Estimate::messages).messages > many_flows;
  return mapped(candidates, [&](const Job& job) {
    if (!prunes) return Duration();
    return job.least_time ? *job.least_time
                          : least_time({fabric, job.workload, job.placement, model});
  });
}

}  // namespace

void Trial::require(const std::string& context) const {
  if (!error) return;
  // What an engine cannot take is refused, since the scenario has been read by now.
  const ErrorCode code = error->code() == ErrorCode::bad_input ? ErrorCode::refused : error->code();
  Error(code, context + error->what()).raise();
}

Trial run_fastest(std::vector<Job> candidates, const Fabric& fabric, const TimingOptions& model,
                  const RunOptions& options) {
  const auto estimate_of = [&](const Job& job) {
    return estimate_run({fabric, job.workload, job.placement, model}, options.engine);
  };
  const auto run = [&](const Job& job, const Estimate& estimate, Observer* observer) {
    return simulate({fabric, job.workload, job.placement, model, observer, {}, options.limit},
                    options.engine, estimate);
  };
  const std::vector<Estimate> estimates = mapped(candidates, estimate_of);
  if (options.reserve) options.reserve(std::ranges::max(estimates, {}, &Estimate::memory).memory);

  std::vector<Candidate> tried;
  ProgressListener part([&](double share) {
    const auto done = static_cast<double>(tried.size());
    if (options.observer != nullptr)
      options.observer->progress((done + share) / static_cast<double>(candidates.size()));
  });
  const auto run_finer = [&](const Job& job) {
    const Estimate estimate = estimate_of(job);
    if (options.reserve) options.reserve(estimate.memory);
    return run(job, estimate, &part);
  };
  // An observer must see the flows of one run only.
  const bool in_trials = candidates.size() > 1 || candidates.front().finer;
  const std::vector<Duration> bounds = bounds_of(candidates, estimates, fabric, model);
  std::vector<std::size_t> turns(candidates.size());
  std::iota(turns.begin(), turns.end(), 0);
  std::ranges::stable_sort(turns, {}, [&](std::size_t index) { return bounds[index]; });
  Trial best;
  std::vector<RuledOut> ruled_out;
  for (const std::size_t index : turns) {
    Trial trial{std::move(candidates[index])};
    Job& job = trial.job;
    if (!tried.empty() && !best.error && bounds[index] > best.outcome.time) {
      ruled_out.push_back({job.algorithm, job.protocol, job.inter_node, bounds[index]});
      continue;
    }
    attempt(trial, [&] {
      Outcome outcome = run(job, estimates[index], in_trials ? &part : options.observer);
      if (options.limit != nullptr && job.finer) {
        constexpr double usual_error = 0.02;  // Of what is coarse within layers
        options.limit->note_least_time(outcome.time *
                                       (1 - usual_error - 2 * expected_error(job, outcome)));
      }
      refine(job, outcome, model.tolerance, run_finer);
      return outcome;
    });
    tried.push_back({job.algorithm, job.protocol,
                     trial.error ? status_of(trial.error->code()) : Status::ok, trial.outcome.time,
                     job.inter_node});
    if (tried.size() == 1 || beats(trial, best)) best = std::move(trial);
  }
  if (in_trials && options.observer != nullptr && options.observer->wants_flows()) {
    attempt(best, [&] { return run(best.job, estimate_of(best.job), options.observer); });
  }
  if (candidates.size() > 1) best.candidates = std::move(tried);
  best.ruled_out = std::move(ruled_out);
  return best;
}

}  // namespace fabricsim
