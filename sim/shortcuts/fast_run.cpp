#include "sim/shortcuts/fast_run.hpp"

#include <algorithm>
#include <memory>
#include <unordered_set>
#include <utility>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "sim/analysis/least_time.hpp"
#include "sim/estimate.hpp"
#include "sim/shortcuts/folding.hpp"
#include "sim/shortcuts/repeats.hpp"
#include "sim/shortcuts/replay.hpp"
#include "sim/shortcuts/step_bounds.hpp"
#include "sim/shortcuts/workload_folding.hpp"

namespace fabricsim {
namespace {

class FastShortcuts final : public Shortcuts {
 public:
  explicit FastShortcuts(ShortcutContext& context) : context_(context), skipper_(context) {
    if (Replayer::is_worthwhile(context)) replayer_.emplace(context);
  }

  bool take_collective(std::uint32_t op, bool jointly) override {
    if (!jointly) check_apart(op);
    if (context_.paths.router().adaptive()) simulate(std::exchange(waiting_, {}));
    return replayer_ && replayer_->take_collective(op, jointly);
  }

  bool take_member(std::uint32_t op) override { return replayer_ && replayer_->take_member(op); }

  bool take_ending(const CollectiveRun& run) override {
    return replayer_ && replayer_->take_ending(run);
  }

  void at_joint_stage(CollectiveRun& run) override {
    // Adaptive paths depend on the order of sending, which must be that of an engine with no
    // shortcuts. So a stage waits only if it may yet be skipped, and until another op starts.
    const bool alone = context_.run.collectives_under_way() == 1;
    const bool catching_up = replayer_ && replayer_->is_catching_up();
    if (catching_up || (context_.paths.router().adaptive() && !alone)) {
      simulate({&run});
      return;
    }
    // Whether a stage has the fabric to itself is known once all that starts now has started.
    if (waiting_.empty()) context_.flows.call_when_quiet([this] { start_waiting_stages(); });
    waiting_.push_back(&run);
  }

  void run_over() override {
    if (replayer_) replayer_->book_replays();
  }

 private:
  void start_waiting_stages() {
    if (needs_parked_ops()) replayer_->unpark_newest();
    const std::vector<CollectiveRun*> runs = std::exchange(waiting_, {});
    if (!runs.empty() && runs.size() == context_.run.collectives_under_way()) {
      const auto repeats = [&](const CollectiveRun* run) { return skipper_.might_skip(*run); };
      if (std::ranges::all_of(runs, repeats) && skipper_.skip(runs)) return;
      if (runs.size() == 1 && (fold(*runs[0]) || bracket(*runs[0]))) return;
    }
    simulate(runs);
  }

  void simulate(const std::vector<CollectiveRun*>& runs) {
    for (CollectiveRun* const run : runs) {
      // The estimate before the run counted on a shortcut here.
      if (run->stage_awaited_by_member()) check_apart(run->op().index);
      if (run->op().members.size() > ranks_that_always_fit) {
        check_stage_length({run->op(), run->rest_of_stage(), run->stage_awaited_by_member()});
        check_memory(
            step_memory(run->op(), run->rest_of_stage(), context_.paths, Engine::fast.memory),
            context_.simulation.fabric);
      }
      run->proceed();
    }
  }

  /// Repeats are skipped only for all the collectives under way. So replays that have only just
  /// started give way to stages that are too long to simulate beside them.
  [[nodiscard]] bool needs_parked_ops() const {
    const std::size_t parked = replayer_ ? replayer_->newly_parked() : 0;
    if (parked == 0 || parked + waiting_.size() != context_.run.collectives_under_way())
      return false;
    double messages = 0;
    for (const CollectiveRun* run : waiting_) {
      if (!skipper_.might_skip(*run)) return false;
      const StepRange range = run->rest_of_stage();
      messages += range.steps * messages_per_step(run->op().schedule(), range);
    }
    return messages > context_.budget.repeated_messages;
  }

  void check_apart(std::uint32_t op) {
    const std::uint32_t pattern = context_.run.workload().ops[op].pattern;
    if (!checked_apart_.insert(pattern).second) return;
    check_members_apart(context_.simulation, context_.run.bind(op), context_.paths);
  }

  bool fold(CollectiveRun& run) {
    const auto fold =
        Fold::find(context_.simulation, run.op(), run.rest_of_stage(), context_.paths);
    if (!fold || (run.stage_awaited_by_member() && !fold->ranks_alike())) return false;
    const Duration start = context_.transport.now();
    const Duration latest_end = start + fold->longest_time(context_.paths.router());
    if (context_.next_disturbance() <= latest_end) return false;
    fold->book(run.op(), context_.counters);
    folded_ = std::make_unique<Burst>(run.op(), context_.transport, [this, &run, start] {
      context_.report_skipped(run.op().index, start, context_.transport.now());
      run.pass(1);
    });
    folded_->send_with(fold->flows().size(), [&] {
      for (const auto& [wait, size, links] : fold->flows()) {
        context_.transport.send_routed(*folded_, {size}, wait, links);
      }
    });
    return true;
  }

  bool bracket(CollectiveRun& run) {
    const StepRange step = run.rest_of_stage();
    if (step.steps > 1 || run.stage_awaited_by_member() ||
        messages_per_step(run.op().schedule(), step) <= context_.budget.step_messages) {
      return false;
    }
    double routed = 0;
    const std::optional<StepBounds> bounds =
        bound_step(context_.simulation, run.op(), step, context_.paths, [&](double messages) {
          routed += messages;
          context_.transport.count_done(messages);
        });
    const Duration start = context_.transport.now();
    const auto safe = bounds && context_.next_disturbance() > start + bounds->time.most
                          ? bounds->time.safe_answers(context_.simulation.model.tolerance)
                          : std::nullopt;
    if (!safe) {
      context_.transport.count_done(-routed);
      return false;
    }
    if (!bounds->time.is_exact()) context_.approximate = true;
    bounds->book(run.op(), context_.counters);
    // The fullest link seldom idles, so the truth is nearer the lower bound.
    context_.report_skipped(run.op().index, start, start + safe->least);
    context_.transport.call_at(start + safe->least, [&run] { run.pass(1); });
    return true;
  }

  static constexpr std::size_t ranks_that_always_fit = 1024;

  ShortcutContext& context_;
  RepeatSkipper skipper_;
  std::optional<Replayer> replayer_;
  std::vector<CollectiveRun*> waiting_;
  std::unique_ptr<Burst> folded_;
  std::unordered_set<std::uint32_t> checked_apart_;  ///< Patterns
};

/// The share of the tolerance that batching's estimated error may reach. The rest is left for what
/// the estimate cannot see.
constexpr double estimate_margin = 0.75;
/// After this many runs whose error was over that share, the next is exact.
constexpr int most_batched_tries = 3;

/// The share of its lower bound by which a run is too quick, if it is.
double shortfall(const Outcome& outcome) {
  return outcome.time < outcome.lower_bound ? 1 - outcome.time / outcome.lower_bound : 0;
}

/// The links whose rates failures change after the start, sorted.
std::vector<LinkId> changing_links(const Simulation& simulation) {
  const std::unique_ptr<Router> router = simulation.fabric.make_router({});
  std::vector<LinkId> links;
  for (std::size_t left = router->change_dates().size(); left > 0; --left) {
    const std::vector<LinkId> changed = router->apply_next_change();
    links.insert(links.end(), changed.begin(), changed.end());
  }
  std::ranges::sort(links);
  return links;
}

struct BatchedRun {
  Outcome outcome;
  double error = 0;  ///< Estimated, as a share of the time
};

/// `grid_tolerance` sizes the grids of batching, and 0 forbids it.
BatchedRun run_batched(const Simulation& simulation, double expected_messages,
                       ExactWorkBudget budget, double grid_tolerance) {
  MessageRouter paths(simulation);
  const LinkRates rates = paths.rates_on_demand();
  const bool has_changes = !paths.router().change_dates().empty();
  const bool lone_op = simulation.workload.ops.size() == 1 && simulation.actors.empty();
  // An adaptive path depends on which flows are under way when it is chosen. Rounding must not
  // change that, so only steps whose paths are all chosen at their start are rounded.
  const bool adaptive = paths.router().adaptive();
  if (adaptive && (!lone_op || has_changes || simulation.model.relay == Relay::serial)) {
    grid_tolerance = 0;
  }
  FastModel flows(rates,
                  {.tolerance = grid_tolerance,
                   .exact_rate_updates = budget.rate_updates,
                   .lone_op = lone_op,
                   .joint_only = adaptive,
                   .changing = has_changes ? changing_links(simulation) : std::vector<LinkId>()},
                  simulation.limit);
  TrafficCounters counters(simulation, rates);
  MessageLayer transport(simulation, paths, flows, counters, expected_messages);
  WorkloadRun run(simulation, transport);
  ShortcutContext context{simulation, budget, paths, flows, transport, counters, run};
  FastShortcuts shortcuts(context);
  Shortcuts none;
  const bool in_full = context.shows_flows() && expected_messages <= budget.traced_messages;
  BatchedRun result;
  try {
    result = {run.run(in_full ? none : shortcuts), flows.batching_error()};
  } catch (const Refusal&) {
    if (simulation.limit != nullptr && simulation.limit->has_refused())
      simulation.limit->note_least_time(least_time(simulation, run.spans()) * (1 - grid_tolerance));
    throw;
  }
  result.outcome.approximate = context.approximate || flows.has_batched();
  result.outcome.unsteady = transport.is_unsteady();
  counters.close(result.outcome);
  // respect_lower_bound() corrects a shortfall, but only up to the tolerance.
  const double early = flows.has_batched() ? shortfall(result.outcome) : 0;
  result.error = early > simulation.model.tolerance ? early : result.error - early;
  return result;
}

void give_up_if_over(const Simulation& simulation, double work) {
  if (simulation.limit == nullptr || simulation.limit->allows(work)) return;
  simulation.limit->note_least_time(least_time(simulation));
  simulation.limit->expect(work);
}

Outcome run_on_fine_enough_grids(const Simulation& simulation, double expected_messages,
                                 ExactWorkBudget budget) {
  const double tolerance = simulation.model.tolerance;
  // An observer must see the flows of one run only, so the grids are settled without it.
  const bool settles_unseen =
      tolerance > 0 && simulation.observer != nullptr && simulation.observer->wants_flows();
  Simulation trial = simulation;
  if (settles_unseen) trial.observer = nullptr;

  double grid_tolerance = tolerance * budget.first_grid;
  BatchedRun run = run_batched(trial, expected_messages, budget, grid_tolerance);
  for (int tries = 1; run.error > estimate_margin * tolerance; ++tries) {
    // The error is about in proportion to the grids. Aim at half of what is allowed.
    const double finer = estimate_margin * tolerance / run.error / 2;
    grid_tolerance = tries < most_batched_tries ? grid_tolerance * finer : 0;
    run = {};  // Frees its memory first
    run = run_batched(trial, expected_messages, budget, grid_tolerance);
  }
  if (settles_unseen) run = run_batched(simulation, expected_messages, budget, grid_tolerance);
  return std::move(run.outcome);
}

}  // namespace

void respect_lower_bound(Outcome& outcome, double tolerance) {
  if (shortfall(outcome) == 0) return;
  if (shortfall(outcome) > (outcome.approximate ? tolerance : 0)) {
    throw Error(ErrorCode::fault,
                fmt::format("the run took {}, but its busiest link needs {}", to_text(outcome.time),
                            to_text(outcome.lower_bound)),
                "use --engine stock");
  }
  if (!outcome.phases.empty()) outcome.phases.back().time += outcome.lower_bound - outcome.time;
  for (Span& op : outcome.ops) {
    if (op.end == outcome.time) op.end = outcome.lower_bound;
  }
  outcome.time = outcome.lower_bound;
}

Outcome run_fast(const Simulation& simulation, double expected_messages, ExactWorkBudget budget) {
  WorkLimit* const limit = simulation.limit;
  if (limit != nullptr)
    limit->spend(WorkLimit::op * static_cast<double>(simulation.workload.ops.size()));
  Outcome outcome;
  if (const auto folded = FoldedWorkload::find(simulation, budget)) {
    const Simulation small = folded->simulation();
    const double messages = estimate_run(small, Engine::fast).messages;
    // Replay may spare about half of them.
    give_up_if_over(small, WorkLimit::flow * messages / 2);
    outcome = folded->unfold(run_on_fine_enough_grids(small, messages, budget));
  } else {
    give_up_if_over(simulation, simulation.workload.expected_work);
    outcome = run_on_fine_enough_grids(simulation, expected_messages, budget);
  }
  respect_lower_bound(outcome, simulation.model.tolerance);
  return outcome;
}

const Engine Engine::fast = {.name = "fast",
                             .run = [](const Simulation& simulation,
                                       double messages) { return run_fast(simulation, messages); },
                             .memory = {180, 290, 44},
                             .takes_shortcuts = true};

}  // namespace fabricsim
