#include "sim/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <unordered_set>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/memory.hpp"
#include "sim/analysis/schedule_walk.hpp"
#include "sim/op_waits.hpp"
#include "sim/shortcuts/folding.hpp"
#include "sim/shortcuts/repeat_folding.hpp"
#include "sim/shortcuts/replay.hpp"
#include "sim/shortcuts/step_bounds.hpp"
#include "sim/shortcuts/workload_folding.hpp"

namespace fabricsim {
namespace {

constexpr double bytes_per_op = 40;
constexpr double bytes_per_scheduled_message = 70;
constexpr double bytes_per_dependent_message = 200;

struct PatternEstimate {
  double messages = 0;
  double simulated_messages = 0;
  Bytes memory;
};

/// How far an estimate counts on shortcuts.
enum class Trust : std::uint8_t {
  none,
  hope,   ///< That each which might apply does
  proof,  ///< For large stages, on those that hold with the op alone on the fabric
};

// What other work costs, in simulated messages.
constexpr double asking_cost = 0.03;  ///< A rank for its sends
constexpr double routing_cost = 0.1;
constexpr double path_search_cost = 1;  ///< Of an adaptive route
constexpr double core_search_cost = 7;  ///< The same through three tiers
constexpr double all_pairs_cost = 0.02;
constexpr double folded_cost = 0.3;

class PatternEstimator {
 public:
  PatternEstimator(const Simulation& simulation, const BoundOp& op, const Engine& engine,
                   Trust trust, MessageRouter& paths)
      : simulation_(simulation),
        model_(simulation.model),
        op_(op),
        engine_(engine),
        trust_(engine.takes_shortcuts && !op.schedule().has_dependencies() ? trust : Trust::none),
        paths_(paths),
        // Other ops are then seldom under way beside it.
        whole_job_(op.members.size() == simulation.placement.size() ||
                   simulation.workload.ops.size() == 1) {}

  PatternEstimate estimate(bool members_apart = false) {
    const Schedule& schedule = op_.schedule();
    const std::vector<Stage> stages = schedule.stages();
    PatternEstimate estimate;
    double widest = 0;
    double distinct = 0;
    bool after_barrier = true;
    for (const StepRange& range : step_ranges(stages)) {
      const bool before_barrier =
          model_.sync == Sync::barrier || range.stage == &stages.back() || range.stage[1].barrier;
      const bool joint =
          std::exchange(after_barrier, before_barrier) && before_barrier && trust_ != Trust::none;
      const double messages = messages_per_step(schedule, range);
      estimate.messages += messages * range.steps;
      // Every rank is asked for its sends, even in a pipeline where few have any.
      estimate.simulated_messages += asking_cost * schedule.lane_count() * schedule.rank_count();
      const auto memory = [&] { return step_memory(op_, range, paths_, engine_.memory); };
      if (const auto work = joint ? work_without_flows(range, messages) : std::nullopt) {
        estimate.simulated_messages += *work;
        // Room is kept for a proof that fails.
        if (*work > 0 && trust_ == Trust::hope)
          estimate.memory = std::max(estimate.memory, std::min(memory(), most_step_proof_memory));
        continue;
      }
      distinct += messages;
      estimate.simulated_messages += joint && range.steps > 2 && can_fold_repeats(model_)
                                         ? work_of_repeats(range, messages)
                                         : messages * range.steps;
      // Long schedules have far too many stages to route each, but their steps are alike.
      if (messages > widest || (messages == widest && stages.size() < 100)) {
        estimate.memory = std::max(estimate.memory, memory());
        widest = messages;
      }
    }
    constexpr double steps_of_drift = 64;  // Between the first rank and the last
    if (schedule.has_dependencies()) {
      estimate.memory += Bytes(bytes_per_dependent_message * estimate.messages);
    } else if (stages.size() > 1 || members_apart) {
      estimate.memory +=
          Bytes(bytes_per_scheduled_message * std::min(distinct, steps_of_drift * widest));
    }
    return estimate;
  }

 private:
  [[nodiscard]] Duration first_change() const {
    const std::vector<Duration> dates = paths_.router().change_dates();
    return dates.empty() ? Duration(std::numeric_limits<double>::infinity()) : dates[0];
  }

  /// Of a step that is folded or bracketed.
  std::optional<double> work_without_flows(const StepRange& step, double messages) {
    if (messages > Fold::worthwhile_messages && Fold::find(simulation_, op_, step, paths_))
      return 0;
    if (step.steps > 1 || messages <= budget_.step_messages || !whole_job_) return std::nullopt;
    // Few brackets are exact, and a run that needs one should be refused at once.
    if (model_.tolerance == 0) return std::nullopt;
    const bool all_pairs = uniform_message(op_.schedule(), step, 0).has_value();
    if (trust_ == Trust::proof && !(all_pairs && is_plainly_narrow(step))) {
      const auto bounds = bound_step(simulation_, op_, step, paths_);
      if (!bounds || first_change() <= bounds->time.most ||
          !bounds->time.safe_answers(model_.tolerance)) {
        return std::nullopt;
      }
    }
    const bool has_cores = std::ranges::count(simulation_.fabric.tier_names(), "spine_core") > 0;
    if (paths_.router().adaptive())
      return messages * (has_cores ? core_search_cost : path_search_cost);
    return messages * (all_pairs ? all_pairs_cost : routing_cost);
  }

  /// With flows of one size, a step's bracket is no wider than their waits differ. That spares an
  /// all-to-all the proof, which would take as long as its run.
  bool is_plainly_narrow(const StepRange& step) {
    if (!paths_.router().change_dates().empty()) return false;
    LinkLoads loads(simulation_.fabric.link_count());
    std::set<Bytes> network_sizes;
    Duration longest_wait;
    bool one_leg = true;
    constexpr StepSample sample{.senders = 13, .receivers = 251};
    const double senders = std::min<double>(sample.senders, op_.schedule().rank_count());
    route_sample(paths_, op_, step, sample, [&](const RoutedMessage& routed, double messages) {
      one_leg = one_leg && routed.route.flows.back().leg == 0;
      longest_wait = std::max(longest_wait, routed.wait());
      const Route::Flow& flow = routed.route.flows[0];
      if (paths_.within_node(op_, routed.message)) return;
      network_sizes.insert(flow.share * routed.message.size);
      const LinkShare& first = routed.route.links_of(flow)[0];
      loads.add(first.link, messages * senders / op_.schedule().rank_count() * first.fraction *
                                flow.share * routed.message.size);
    });
    Duration busiest;
    for (const LinkId link : loads.links())
      busiest = std::max(busiest, loads.on(link) / paths_.router().rate(link));
    return one_leg && network_sizes.size() == 1 && longest_wait < model_.tolerance * busiest;
  }

  double work_of_repeats(const StepRange& range, double messages) {
    const double in_full = messages * range.steps;
    if (model_.sync == Sync::barrier) return messages;
    if (trust_ == Trust::hope) return model_.sync == Sync::rank || whole_job_ ? messages : in_full;
    if (in_full <= budget_.repeated_messages) return in_full;

    const std::array stage = {RepeatedStage{op_, range}};
    const std::optional<RepeatBounds> bounds = bound_repeats(stage, model_.sync, paths_);
    const bool undisturbed = bounds && first_change() > bounds->all.most;
    if (undisturbed && bounds->all.safe_answers(model_.tolerance)) return messages;
    if (!bounds || first_change() > bounds->all.least) {
      const auto fold = RepeatFold::find(stage, model_.sync, paths_);
      if (fold && fold->messages() <= most_messages)
        return messages + folded_cost * fold->messages();
    }
    check_stage_length(stage[0], undisturbed ? std::optional(bounds->all) : std::nullopt);
    return in_full;
  }

  const Simulation& simulation_;
  const TimingOptions& model_;
  const BoundOp& op_;
  const Engine& engine_;
  Trust trust_;
  MessageRouter& paths_;
  bool whole_job_;
  ExactWorkBudget budget_;
};

std::string folding_advice(const Fabric& fabric) {
  const auto routing = fabric.folding_routing();
  if (!routing) return "";
  return fmt::format(
      ". An all-to-all needs far less on all GPUs with routing: {}, no failures and the fast "
      "engine, which then folds identical flows",
      *routing);
}

Estimate estimate_ops(const Simulation& simulation, const Engine& engine, Trust trust) {
  MessageRouter paths(simulation);
  const Workload& workload = simulation.workload;
  std::vector<bool> waits(workload.ops.size());
  for_each_wait(workload, [&](const OpWait& wait) { waits[wait.op] = true; });
  const bool replays = engine.takes_shortcuts && paths.has_fixed_routes();

  std::vector<std::optional<PatternEstimate>> patterns(workload.patterns.size());
  std::unordered_set<std::uint64_t> seen;
  Estimate estimate;
  Bytes at_start;
  double most_per_rank = 0;
  for (std::uint32_t index = 0; index < workload.ops.size(); ++index) {
    const Op& op = workload.ops[index];
    if (op.pattern == Op::no_pattern) continue;
    const BoundOp bound{index, op.account, &workload.patterns.at(op.pattern),
                        workload.groups.at(op.group)};
    if (bound.schedule().rank_count() != bound.members.size()) {
      throw std::invalid_argument("an op's group and schedule differ in size");
    }
    std::optional<PatternEstimate>& pattern = patterns[op.pattern];
    if (!pattern) pattern = PatternEstimator(simulation, bound, engine, trust, paths).estimate();
    estimate.messages += pattern->messages;
    const bool is_first = seen.insert(replay_key(op)).second;
    if (is_first || !replays || !waits[index]) {
      estimate.simulated_messages += pattern->simulated_messages;
    }
    if (!waits[index]) at_start += pattern->memory;
    most_per_rank = std::max(most_per_rank,
                             pattern->memory.count() / static_cast<double>(bound.members.size()));
  }

  // Later on, take it that each rank is in one collective at a time.
  const Bytes later(most_per_rank * static_cast<double>(simulation.placement.size()));

  // The fast engine keeps only the links around those in use.
  constexpr double links_around_a_rank = 4096;
  double links = simulation.fabric.link_count();
  if (engine.takes_shortcuts)
    links = std::min(links, links_around_a_rank * static_cast<double>(simulation.placement.size()));
  estimate.memory =
      (workload.ops.size() > 1 ? std::max(at_start, later) : at_start) +
      Bytes(engine.memory.link * links + bytes_per_op * static_cast<double>(workload.ops.size()));
  return estimate;
}

}  // namespace

double messages_per_step(const Schedule& schedule, const StepRange& range) {
  double messages = 0;
  sample_step(schedule, range, {}, [&](const Message& message, MessageId /*id*/, double senders) {
    messages += senders * message.fanout;
  });
  return messages;
}

Bytes step_memory(const BoundOp& op, const StepRange& range, MessageRouter& paths,
                  const Engine::MemoryPrices& prices) {
  double bytes = 0;
  route_sample(paths, op, range, {}, [&](const RoutedMessage& routed, double messages) {
    bytes += messages * (prices.flow * static_cast<double>(routed.route.flows.size()) +
                         prices.hop * static_cast<double>(routed.route.links.size()));
  });
  return Bytes(bytes);
}

Estimate estimate_run(const Simulation& simulation, const Engine& engine) {
  return estimate_ops(simulation, engine, Trust::hope);
}

Estimate forecast_run(const Simulation& simulation) {
  check_size(estimate_run(simulation, Engine::fast), simulation.fabric);
  Estimate forecast = estimate_ops(simulation, Engine::fast, Trust::proof);
  check_memory(forecast.memory, simulation.fabric);
  // That counts on every replay, and a planner may know which are disturbed.
  forecast.simulated_messages =
      std::max(forecast.simulated_messages, simulation.workload.expected_work);
  if (const auto folded = FoldedWorkload::find(simulation, {})) {
    const double in_classes = estimate_run(folded->simulation(), Engine::fast).messages;
    forecast.simulated_messages =
        std::min(forecast.simulated_messages,
                 WorkLimit::flow * in_classes +
                     WorkLimit::op * static_cast<double>(simulation.workload.ops.size()));
  }
  return forecast;
}

void check_size(const Estimate& estimate, const Fabric& fabric) {
  check_memory(estimate.memory, fabric);
  if (estimate.simulated_messages <= most_messages) return;
  throw Refusal(fmt::format("the run is as much work as {} messages, over the limit of {}",
                            grouped(estimate.simulated_messages), grouped(most_messages)),
                "use fewer ranks, or model.costs: library, which sends all steps as one" +
                    folding_advice(fabric));
}

void check_stage_length(const RepeatedStage& stage, const std::optional<Bracket>& proved) {
  const StepRange& range = stage.range;
  const double messages = range.steps * messages_per_step(stage.op.schedule(), range);
  if (messages <= most_messages) return;
  std::string advice = "use fewer ranks, or one collective at a time with model.sync: barrier";
  if (stage.must_end_together) advice = "its ranks may finish apart, so wait for it with after";
  if (proved) {
    const double tolerance = (proved->most - proved->least) / (proved->most + proved->least);
    advice = fmt::format(
        "they are proved to take between {} and {}, so set model.tolerance: {}% or model.sync: "
        "barrier",
        to_text(proved->least), to_text(proved->most), std::ceil(1000 * tolerance + 1e-6) / 10);
  }
  throw Refusal(
      fmt::format("{} repeated steps cannot be skipped here, and their {} messages are over the "
                  "limit of {}",
                  grouped(range.steps), grouped(messages), grouped(most_messages)),
      advice);
}

void check_members_apart(const Simulation& simulation, const BoundOp& op, MessageRouter& paths) {
  const Workload& workload = simulation.workload;
  const PatternEstimate estimate =
      PatternEstimator(simulation, op, Engine::fast, Trust::none, paths)
          .estimate(/*members_apart=*/true);
  check_memory(estimate.memory, simulation.fabric);
  if (estimate.simulated_messages * static_cast<double>(workload.ops.size()) <= most_messages)
    return;

  std::unordered_set<std::uint32_t> alike = {op.index};
  for_each_wait(workload, [&](const OpWait& wait) {
    const auto note = [&](std::uint32_t index) {
      const std::uint32_t pattern = workload.ops[index].pattern;
      if (pattern != Op::no_pattern && workload.patterns[pattern].schedule == op.pattern->schedule)
        alike.insert(index);
    };
    if (wait.kind != OpWait::Kind::whole) note(wait.op);
    if (wait.kind == OpWait::Kind::own_part) note(wait.earlier);
  });
  const double messages = estimate.simulated_messages * static_cast<double>(alike.size());
  if (messages <= most_messages) return;
  throw Refusal(
      fmt::format(
          "ranks enter or leave a collective at different times, so no step can be skipped, and "
          "the run is as much work as {} messages, over the limit of {}",
          grouped(messages), grouped(most_messages)),
      "use fewer ranks, or make it wait and be waited for with after");
}

void check_memory(Bytes needed, const Fabric& fabric) {
  // Asking the system takes longer than a small run.
  if (needed < 32_MiB) return;
  const Bytes available = available_memory();
  if (needed <= available) return;
  throw Refusal(fmt::format("the run needs about {} of memory and {} is available", to_text(needed),
                            to_text(available)),
                "use fewer ranks, or a larger model.tolerance, which may let the fast engine "
                "bracket a step" +
                    folding_advice(fabric));
}

}  // namespace fabricsim
