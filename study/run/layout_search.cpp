#include "study/run/layout_search.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <unordered_set>

#include <fmt/core.h>

#include "core/format.hpp"
#include "sim/analysis/least_time.hpp"
#include "sim/estimate.hpp"
#include "sim/shortcuts/replay.hpp"
#include "sim/work_limit.hpp"
#include "study/results/layout_rivals.hpp"
#include "workloads/training/layout_space.hpp"
#include "workloads/training/plan.hpp"

namespace fabricsim {
namespace {

constexpr Duration no_time(std::numeric_limits<double>::infinity());

// Work is counted, so that the answer never depends on the machine.
/// Past so many messages, the search takes times within the tolerance for ties.
constexpr double most_work_run_exactly = 1e6;
/// Past these it gives up on proving its answer, and says so. Together they take about 20 s.
constexpr double most_outlined_ops = 2e7;
constexpr double most_work_run = 1e7;  ///< Messages
constexpr double most_work_of_layout = 4e6;
constexpr double second_work_for_a_gpu = 1500;  ///< In all, where a second round is needed

using ByBound = std::multimap<Duration, std::size_t>;

Duration first_bound(const ByBound& layouts) {
  return layouts.empty() ? no_time : layouts.begin()->first;
}

/// Its ops, and the messages to route, which take about as long.
double work_of_outline(const Workload& workload) {
  auto work = static_cast<double>(workload.ops.size());
  std::unordered_set<std::uint64_t> seen;
  for (const Op& op : workload.ops) {
    if (op.pattern == Op::no_pattern || !seen.insert(replay_key(op)).second) continue;
    const Schedule& schedule = *workload.patterns[op.pattern].schedule;
    const std::vector<Stage> stages = schedule.stages();
    for (const StepRange& range : step_ranges(stages)) work += messages_per_step(schedule, range);
  }
  return work;
}

TimingOptions with_costs(const Scenario& scenario) {
  TimingOptions model = scenario.model;
  model.costs = costs_of(scenario.workload, model, scenario.profile);
  return model;
}

/// Of the step, or of the layout that a search would start from.
SizedStep size_of(const TrainingSpec& spec, const Scenario& scenario, const Fabric& fabric) {
  const PlacementSpec& placement = scenario.workload.placement;
  const TimingOptions model = with_costs(scenario);
  const Cluster cluster{fabric, model, scenario.profile};
  return plan_if_small(spec.open ? likeliest_layout(spec, placement, cluster) : spec, placement,
                       cluster, 0);
}

class LayoutSearch {
 public:
  LayoutSearch(const Scenario& scenario, const Fabric& fabric, const RunOptions& options)
      : options_(options),
        placement_(scenario.workload.placement),
        model_(with_costs(scenario)),
        cluster_{fabric, model_, scenario.profile},
        space_(std::get<TrainingSpec>(scenario.workload.kind), placement_, cluster_) {}

  Trial run(LayoutRanking& ranking) {
    search();
    constexpr double wide_gap = 1.05;
    if (target() > wide_gap * least_unproved()) search_within_nodes();
    while (!best_ && !too_long_.empty()) {
      const auto work_of = [&](const auto& entry) { return layouts_[entry.second].work; };
      const std::size_t index =
          too_long_.extract(std::ranges::min_element(too_long_, {}, work_of)).mapped();
      simulate(index, plan_kind(layouts_[index].spec, placement_, cluster_), options_.limit);
    }
    if (!best_) fail();
    const Duration unproved = least_unproved();
    const bool proved = unproved >= target();
    const std::size_t too_large = space_.too_large();
    add_rivals();
    ranking = {layouts_.size(), runs_, too_large};
    ranking.best = rank_layouts(layouts_, winner_);

    if (options_.observer != nullptr && options_.observer->wants_flows())
      best_ = run_fastest({best_->job}, cluster_.fabric, model_, options_);
    best_->outcome.approximate |= unproved < best_->outcome.time * (1 - 1e-9);
    if (!proved) best_->job.warnings.push_back(unproved_warning(unproved));
    if (refusal_) {
      best_->job.warnings.push_back(
          {"layouts-untimed",
           std::string("some layouts could not be simulated, and may be faster: ") +
               refusal_->what()});
    }
    return *std::move(best_);
  }

 private:
  void search() {
    while (true) {
      const Duration next = first_bound(waiting_);
      if (outline_next(std::min(next, target()))) continue;
      if (next >= target()) break;
      consider(waiting_.extract(waiting_.begin()).mapped());
    }
  }

  /// On a large cluster all the work can go on layouts whose layers span nodes: their bounds are
  /// the lowest, and their runs the longest. So the others get a round of their own.
  void search_within_nodes() {
    const double work = second_work_for_a_gpu * cluster_.fabric.shape().gpus();
    if (work <= std::max(work_run_, most_work_run)) return;
    only_within_nodes_ = true;
    work_budget_ = layout_budget_ = work;
    outline_budget_ = outlined_ops_ + most_outlined_ops / 2;
    work_given_up_ = no_work_limit;
    span_given_up_ = std::numeric_limits<std::uint32_t>::max();
    for (const auto& [bound, index] : std::exchange(too_long_, {}))
      (is_passed_over(layouts_[index].spec) ? too_long_ : waiting_).emplace(bound, index);
    search();
  }

  [[nodiscard]] bool is_passed_over(const TrainingSpec& spec) const {
    const std::uint32_t span = spec.tp() * spec.cp() * spec.ep() / spec.ep_over_tp();
    return only_within_nodes_ && span > cluster_.fabric.shape().gpus_per_node;
  }

  [[nodiscard]] Duration least_unproved() const {
    return std::min(
        {space_.bound(), first_bound(waiting_), first_bound(too_long_), least_passed_over_});
  }

  /// What a layout must be able to beat. Equal times go to the first, which shards and recomputes
  /// least.
  [[nodiscard]] Duration target() const {
    // A layout that is quick to simulate is worth a look only if it comes near those that are not.
    constexpr double near = 1.15;
    if (!best_) return near * first_bound(too_long_);
    return best_->outcome.time * (1 - (is_large() ? model_.tolerance : 0) - 1e-9);
  }
  [[nodiscard]] bool is_large() const { return work_run_ > most_work_run_exactly; }

  /// Gives the next layout a closer bound, from its routes. False if there is none below `limit`.
  bool outline_next(Duration limit) {
    std::optional<TrainingSpec> spec =
        outlined_ops_ < outline_budget_ ? space_.next_below(limit) : std::nullopt;
    if (!spec) return false;
    if (is_passed_over(*spec)) {
      least_passed_over_ = std::min(least_passed_over_, space_.last_bound());
      return true;
    }
    outlined_ops_ += spec->gpus() + 1000;
    ++outlines_;
    try {
      const Job job = plan_outline(*spec, placement_, cluster_);
      const Duration bound = std::max(
          space_.last_bound(), least_time({cluster_.fabric, job.workload, job.placement, model_}));
      outlined_ops_ += work_of_outline(job.workload);
      const auto& plan = std::get<StepPlan>(job.plan);
      waiting_.emplace(bound, layouts_.size());
      layouts_.push_back({plan.spec, plan.steady_time, bound});
    } catch (const Error& error) {
      note(error);
    }
    return true;
  }

  /// Simulates it, unless that is more work than is left, or than one layout may have.
  void consider(std::size_t index) {
    constexpr double work_for_a_gpu = 10;  // To plan it
    WeighedLayout& layout = layouts_[index];
    const double left = work_limit_if(best_ || only_within_nodes_, work_budget_ - work_run_);
    const double share = is_passed_over(layout.spec) ? 0 : std::min(left, layout_budget_);
    work_run_ += work_for_a_gpu * layout.spec.gpus();
    WorkLimit limit(share);
    SizedStep step;
    // A layer's traffic, and the time to plan it, grows with the groups that may leave a node.
    const std::uint32_t span = layout.spec.cp() * layout.spec.ep();
    if (share > 0 && span < span_given_up_)
      step = plan_if_small(layout.spec, placement_, cluster_, share / WorkLimit::op / 2);
    layout.work = work_limit_if(step.work > 0, step.work);
    // Beyond its share it must fold, and is not tried if one of up to twice its work was given up.
    const bool tries = !step.jobs.empty() && step.work < std::max(share, work_given_up_ / 2);
    if (tries) simulate(index, std::move(step.jobs), &limit);
    work_run_ += limit.spent();
    if (tries && !limit.has_refused()) return;
    if (tries) work_given_up_ = std::min(work_given_up_, step.work);
    if (tries && span > 1) span_given_up_ = span;
    layout.work = std::max(layout.work, 2 * limit.spent());
    layout.time = std::max(layout.time, limit.least_time());
    too_long_.emplace(layout.time, index);
  }

  void simulate(std::size_t index, std::vector<Job> jobs, WorkLimit* limit) {
    WeighedLayout& layout = layouts_[index];
    ProgressListener part([&](double share) {
      const auto left =
          static_cast<double>(std::distance(waiting_.begin(), waiting_.lower_bound(target())));
      const double ahead = std::min(left * layout.work, std::max(work_budget_ - work_run_, 0.0));
      const double behind = work_run_ + outlined_ops_ / 2;
      if (options_.observer != nullptr)
        options_.observer->progress((behind + share * layout.work) /
                                    (behind + layout.work + ahead));
    });
    try {
      Trial trial = run_fastest(std::move(jobs), cluster_.fabric, model_,
                                {options_.engine, &part, options_.reserve, {}, limit});
      if (limit != options_.limit && limit->has_refused()) return;
      ++runs_;
      trial.require("");
      layout.time = trial.outcome.time;
      layout.simulated = true;
      if (best_ && layout.time >= best_->outcome.time * (1 - 1e-9)) return;
      best_ = std::move(trial);
      winner_ = index;
    } catch (const Error& error) {
      layout.time = no_time;
      note(error);
    }
  }

  /// A layout that an algorithm cannot run, or that the fabric cuts in two, is simply not one.
  void note(const Error& error) {
    if (error.code() == ErrorCode::fault) throw;
    if (!first_error_) first_error_ = error;
    if (!refusal_ && error.code() == ErrorCode::refused) refusal_ = error;
  }

  /// Where bounds settle the search at once, it has met too few others to show.
  void add_rivals() {
    const std::size_t last = outlines_ + 100;
    const Duration limit = 2 * best_->outcome.time;
    while (rivals_of(layouts_, winner_).size() < most_rivals && outlines_ < last &&
           outline_next(limit)) {
    }
    if (is_large()) return;
    for (const std::size_t rival : rivals_of(layouts_, winner_)) {
      if (!layouts_[rival].simulated) consider(rival);
    }
  }

  [[nodiscard]] Warning unproved_warning(Duration least) const {
    return {
        "layout-unproved",
        fmt::format(
            "some layouts were too slow to simulate, and could take up to {:.1f}% less time than "
            "this one; give more of the layout's keys, or set model.tolerance: 0 to try them all",
            100 * (1 - least / best_->outcome.time))};
  }

  [[noreturn]] void fail() const {
    if (!first_error_) space_.fail();
    if (first_error_->field().empty()) first_error_->raise();
    throw KeyError(first_error_->field(), first_error_->problem(), first_error_->hint());
  }

  const RunOptions& options_;
  const PlacementSpec& placement_;
  TimingOptions model_;
  Cluster cluster_;
  LayoutSpace space_;
  std::vector<WeighedLayout> layouts_;
  ByBound waiting_;  ///< To be simulated
  ByBound too_long_;
  double outline_budget_ = work_limit_if(model_.tolerance > 0, most_outlined_ops);
  double work_budget_ = work_limit_if(model_.tolerance > 0, most_work_run);
  double layout_budget_ = work_limit_if(model_.tolerance > 0, most_work_of_layout);
  bool only_within_nodes_ = false;
  Duration least_passed_over_ = no_time;
  std::optional<Trial> best_;
  std::size_t winner_ = 0;
  std::size_t outlines_ = 0;
  std::size_t runs_ = 0;
  // The least of the layouts that were given up.
  double work_given_up_ = no_work_limit;
  std::uint32_t span_given_up_ = std::numeric_limits<std::uint32_t>::max();
  double outlined_ops_ = 0;
  double work_run_ = 0;
  std::optional<Error> first_error_;
  std::optional<Error> refusal_;
};

}  // namespace

bool searches_layout(const Scenario& scenario) {
  const auto* const step = std::get_if<TrainingSpec>(&scenario.workload.kind);
  return scenario.jobs.empty() && step != nullptr && step->open;
}

Trial search_layouts(const Scenario& scenario, const Fabric& fabric, const RunOptions& options,
                     LayoutRanking& ranking) {
  return LayoutSearch(scenario, fabric, options).run(ranking);
}

Duration least_time_of_step(const Scenario& scenario, const Fabric& fabric) {
  const TrainingSpec& spec = std::get<TrainingSpec>(scenario.workload.kind);
  if (!spec.open) {
    const TimingOptions model = with_costs(scenario);
    const Job job =
        plan_outline(spec, scenario.workload.placement, {fabric, model, scenario.profile});
    return least_time({fabric, job.workload, job.placement, model});
  }
  LayoutSpace space(spec, scenario.workload.placement, {fabric, scenario.model, scenario.profile});
  if (!space.next_below(no_time)) space.fail();
  return space.last_bound();
}

void check_op_work(const Scenario& scenario, const Fabric& fabric, WorkLimit& limit) {
  const auto* const spec = std::get_if<TrainingSpec>(&scenario.workload.kind);
  if (spec != nullptr && limit.is_finite())
    limit.expect(WorkLimit::op * size_of(*spec, scenario, fabric).ops);
}

Estimate estimate_search(const Scenario& scenario, const Fabric& fabric) {
  constexpr double usual_runs = 10;
  constexpr Bytes memory_for_a_message = 30_B;
  const double budget = std::max(most_work_run, second_work_for_a_gpu * fabric.shape().gpus());
  const double most = work_limit_if(scenario.model.tolerance > 0, 1.5 * budget);
  const double one = size_of(std::get<TrainingSpec>(scenario.workload.kind), scenario, fabric).work;
  return {.simulated_messages = std::min(usual_runs * one, most),
          .memory = memory_for_a_message * std::min(one, most)};
}

}  // namespace fabricsim
