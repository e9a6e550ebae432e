#include "sim/shortcuts/workload_folding.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <unordered_map>

#include "core/lists.hpp"
#include "core/random.hpp"
#include "sim/estimate.hpp"
#include "sim/op_waits.hpp"
#include "sim/shortcuts/flow_graph.hpp"
#include "sim/shortcuts/listed_fabric.hpp"
#include "sim/shortcuts/replay.hpp"

namespace fabricsim {
namespace {

/// Rank 0 only receives. A sender awaits its own sends, so one to there is as good as one to
/// itself.
struct FoldedSchedule final : Schedule {
  struct Send {
    std::uint32_t first_step;  ///< Of its stage
    Message message;
  };

  explicit FoldedSchedule(const Schedule& whole) : all_stages(whole.stages()) {
    for (Stage& stage : all_stages) stage.stands_for = 1;
    first_steps = mapped(step_ranges(all_stages), &StepRange::first_step);
  }

  std::uint32_t rank_count() const override { return static_cast<std::uint32_t>(by_rank.size()); }
  std::vector<Stage> stages() const override { return all_stages; }
  void sends(std::uint32_t /*lane*/, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const override {
    const std::uint32_t first = std::ranges::upper_bound(first_steps, step)[-1];
    const std::vector<Send>& own = by_rank[sender];
    auto send = std::ranges::lower_bound(own, first, {}, &Send::first_step);
    for (; send != own.end() && send->first_step == first; ++send)
      messages.push_back(send->message);
  }

  std::vector<Stage> all_stages;
  std::vector<std::uint32_t> first_steps;  ///< By stage
  std::vector<std::vector<Send>> by_rank = {{}};
};

/// What goes from step to step by itself.
enum class Pacing : std::uint8_t { op, lane, rank };

Pacing pacing_of(const std::vector<Stage>& stages, Sync sync) {
  const auto stands_alone = [&](const Stage& stage) {
    return stage.steps <= 1 && (&stage == stages.data() || stage.barrier);
  };
  if (sync == Sync::barrier || std::ranges::all_of(stages, stands_alone)) return Pacing::op;
  const auto is_coarse = [](const Stage& stage) { return stage.stands_for > 1; };
  return std::ranges::all_of(stages, is_coarse) ? Pacing::lane : Pacing::rank;
}

std::uint64_t bits_of(Duration time) { return std::bit_cast<std::uint64_t>(time.seconds()); }

/// The ops that run one pattern over one group.
struct RecurringOp {
  BoundOp op;
  double count = 0;
  Pacing pacing = Pacing::op;
  std::uint32_t vertex = 0;
  // Only if it stands for its class:
  std::shared_ptr<FoldedSchedule> schedule;
  std::vector<std::vector<Route>> routes;  ///< By rank of that schedule
  std::uint32_t pattern = Op::no_pattern;
};

}  // namespace

class FoldedWorkload::Folder {
 public:
  explicit Folder(FoldedWorkload& made) : made_(made), graph_(made.paths_) {}

  bool fold(const ExactWorkBudget& budget) {
    if (!list_entries() || !is_worthwhile(budget) || !add_ops()) return false;
    for (std::uint32_t entry = 0; entry < entries_.size(); ++entry) {
      if (!add_flows(entry)) return false;
    }
    for (std::uint32_t op = 0; op < whole_.ops.size(); ++op) {
      if (entry_of_[op] != no_entry) graph_.tie(op, entries_[entry_of_[op]].vertex);
    }
    if (WorkLimit* const limit = made_.whole_.limit)
      limit->spend(WorkLimit::sorted_flow * static_cast<double>(graph_.flow_count()));
    constexpr double most_classes = 0.6;  // Of its vertices. The ops may all differ
    const std::optional<FlowGraph::Quotient> quotient = graph_.fold(most_classes);
    if (!quotient || !fold_schedules(*quotient)) return false;
    fold_fabric(quotient->rates);
    fold_ops(quotient->classes);
    return true;
  }

 private:
  static constexpr std::uint32_t no_entry = std::numeric_limits<std::uint32_t>::max();
  struct StageOfEntry {
    std::uint32_t entry;
    std::uint32_t first_step;
  };

  bool list_entries() {
    std::unordered_map<std::uint64_t, std::uint32_t> indices;  // By replay_key()
    entry_of_.assign(whole_.ops.size(), no_entry);
    for (std::uint32_t index = 0; index < whole_.ops.size(); ++index) {
      const Op& op = whole_.ops[index];
      if (op.pattern == Op::no_pattern) continue;
      const auto [found, is_new] = indices.try_emplace(replay_key(op), entries_.size());
      if (is_new)
        entries_.push_back(
            {{index, op.account, &whole_.patterns[op.pattern], whole_.groups[op.group]}});
      RecurringOp& entry = entries_[entry_of_[index] = found->second];
      ++entry.count;
      if (entry.op.account != op.account) return false;
    }
    return entries_.size() > 1;
  }

  [[nodiscard]] bool is_worthwhile(const ExactWorkBudget& budget) const {
    constexpr double most_flows = 3e6;  // About 250 bytes each
    std::unordered_map<const Pattern*, double> by_pattern;
    double distinct = 0;
    double all = 0;
    for (const RecurringOp& entry : entries_) {
      const auto [messages, is_new] = by_pattern.try_emplace(entry.op.pattern);
      const Schedule& schedule = entry.op.schedule();
      if (is_new) {
        const std::vector<Stage> stages = schedule.stages();
        if (schedule.has_dependencies()) return false;
        for (const StepRange& range : step_ranges(stages)) {
          if (!range.stage->lane_steps.empty()) return false;
          messages->second += messages_per_step(schedule, range);
        }
      }
      distinct += messages->second;
      all += entry.count * messages->second;
    }
    if (whole_.expected_work > 0) all = std::min(all, whole_.expected_work);
    return all > budget.recurring_messages && all > budget.recurrences * distinct &&
           distinct < most_flows;
  }

  /// They come first, so an op's vertex is its index. Its depth gives each tie a direction.
  bool add_ops() {
    std::vector<std::uint32_t> depths(whole_.ops.size());
    bool jointly = true;
    for_each_wait(whole_, [&](const OpWait& wait) {
      const Op& earlier = whole_.ops[wait.earlier];
      const bool after_compute =
          earlier.pattern == Op::no_pattern && earlier.group == whole_.ops[wait.op].group;
      jointly &= wait.earlier < wait.op && (wait.kind == OpWait::Kind::whole || after_compute);
      depths[wait.op] = std::max(depths[wait.op], depths[wait.earlier] + 1);
      graph_.tie(wait.earlier, wait.op);
    });
    for (std::uint32_t op = 0; op < depths.size(); ++op)
      graph_.add_ranks(1, mix(bits_of(whole_.ops[op].compute), depths[op]));
    return jointly;
  }

  /// Also books their bytes.
  bool add_flows(std::uint32_t index) {
    RecurringOp& entry = entries_[index];
    const BoundOp& op = entry.op;
    const std::vector<Stage> stages = op.schedule().stages();
    const Pacing pacing = entry.pacing = pacing_of(stages, made_.whole_.model.sync);
    made_.approximate_ |= pacing == Pacing::lane;
    std::uint64_t colour = mix(bits_of(op.pattern->least_time), static_cast<int>(pacing));
    for (const Stage& stage : stages) {
      if (pacing == Pacing::rank && stage.stands_for > 1) return false;
      colour = mix(mix(colour, stage.steps), stage.barrier ? 1 : 0);
    }
    entry.vertex = graph_.add_ranks(1, colour);
    const std::size_t per_lane = pacing == Pacing::rank ? op.members.size() : 1;
    const std::size_t ranks = pacing == Pacing::op ? 0 : per_lane * op.schedule().lane_count();
    const std::uint32_t first = graph_.add_ranks(ranks, 0);
    for (std::uint32_t rank = 0; rank < ranks; ++rank) graph_.tie(entry.vertex, first + rank);

    const std::size_t flows_before = graph_.flow_count();
    bool one_leg = true;
    for (const StepRange& range : step_ranges(stages)) {
      const auto tag = static_cast<std::uint32_t>(stages_.size());
      stages_.push_back({index, range.first_step});
      const auto stranded = route_step(made_.paths_, op, range, [&](const RoutedMessage& routed) {
        const UnicastMessage& message = routed.message;
        const auto lane = static_cast<std::uint32_t>(first + message.lane * per_lane);
        FlowGraph::Owner owner{.sender = entry.vertex, .tag = tag, .colour = range.first_step};
        if (pacing != Pacing::op) owner.sender = lane + (per_lane > 1 ? message.from : 0);
        if (pacing == Pacing::rank) owner.receiver = lane + message.to;
        graph_.add(routed, owner);
        made_.counters_.book_skipped(op, routed, entry.count * routed.repeats());
        one_leg = one_leg && routed.route.flows.back().leg == 0;
      });
      if (stranded || !one_leg) return false;
    }
    return graph_.flow_count() > flows_before;
  }

  /// The first entry of each class has the first flow of each class. False unless the flows to
  /// simulate are at least halved.
  bool fold_schedules(const FlowGraph::Quotient& quotient) {
    std::vector<Rank> ranks(quotient.ranks);  // In their schedules; 0 until they have one
    double saved = 0;
    for (const FlowGraph::Flow& flow : quotient.flows) {
      const auto [index, first_step] = stages_[flow.tags[0]];
      RecurringOp& entry = entries_[index];
      if (!entry.schedule) entry.schedule = std::make_shared<FoldedSchedule>(entry.op.schedule());
      auto& by_rank = entry.schedule->by_rank;
      const auto new_rank = [&] {
        by_rank.emplace_back();
        return static_cast<Rank>(by_rank.size() - 1);
      };
      const auto rank_of = [&](std::uint32_t rank) {
        return ranks[rank] = ranks[rank] == 0 ? new_rank() : ranks[rank];
      };
      const Rank from = entry.pacing == Pacing::op ? new_rank() : rank_of(flow.sender);
      const bool to_other = entry.pacing == Pacing::rank && flow.receiver != flow.sender;
      const Rank to = to_other ? rank_of(flow.receiver) : 0;
      const std::size_t nic = by_rank[from].size();
      if (nic > std::numeric_limits<NicIndex>::max()) return false;
      by_rank[from].push_back({first_step, {to, flow.size, 1, static_cast<NicIndex>(nic)}});
      entry.routes.resize(by_rank.size());
      entry.routes[from].push_back(
          {{{.link_count = static_cast<std::uint32_t>(flow.links.size()), .latency = flow.wait}},
           flow.links});
      saved += entry.count * (flow.messages - 2);
    }
    return saved >= 0;
  }

  /// Each schedule gets GPUs of its own.
  void fold_fabric(const std::vector<Bandwidth>& rates) {
    std::vector<std::vector<Route>> by_gpu;
    for (RecurringOp& entry : entries_) {
      if (!entry.schedule) continue;
      entry.pattern = static_cast<std::uint32_t>(folded_.patterns.size());
      folded_.patterns.push_back(
          {.schedule = entry.schedule, .least_time = entry.op.pattern->least_time});
      std::vector<JobRank>& group = folded_.groups.emplace_back();
      for (std::vector<Route>& of_rank : entry.routes) {
        made_.placement_.push_back(static_cast<GpuId>(by_gpu.size()));
        group.emplace_back(made_.placement_.back());
        by_gpu.push_back(std::move(of_rank));
      }
    }
    made_.fabric_ = make_listed_fabric(rates, std::move(by_gpu));
  }

  /// Keeps all ops of the entries that are left, since two that are alike would share their links.
  void fold_ops(const std::vector<std::uint32_t>& classes) {
    constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
    std::vector<std::uint32_t> kept(whole_.ops.size(), none);
    std::vector<std::uint32_t> by_class(classes.size(), none);
    for (std::uint32_t index = 0; index < whole_.ops.size(); ++index) {
      const bool sends = entry_of_[index] != no_entry;
      const std::uint32_t pattern = sends ? entries_[entry_of_[index]].pattern : Op::no_pattern;
      if (sends ? pattern == Op::no_pattern : by_class[classes[index]] != none) continue;
      kept[index] = by_class[classes[index]] = static_cast<std::uint32_t>(folded_.ops.size());
      folded_.ops.push_back(
          {.pattern = pattern, .group = sends ? pattern : 0, .compute = whole_.ops[index].compute});
      if (index < whole_.op_names.size()) folded_.op_names.push_back(whole_.op_names[index]);
    }
    for (std::uint32_t index = 0; index < whole_.ops.size(); ++index)
      made_.stand_ins_.push_back(by_class[classes[index]]);
    for_each_wait(whole_, [&](const OpWait& wait) {
      if (kept[wait.op] == none) return;
      std::vector<std::uint32_t>& after = folded_.ops[kept[wait.op]].after;
      const std::uint32_t earlier = made_.stand_ins_[wait.earlier];
      if (after.empty() || after.back() != earlier) after.push_back(earlier);
    });
  }

  FoldedWorkload& made_;
  const Workload& whole_ = made_.whole_.workload;
  Workload& folded_ = made_.workload_;
  FlowGraph graph_;
  std::vector<RecurringOp> entries_;
  std::vector<std::uint32_t> entry_of_;  ///< By op
  std::vector<StageOfEntry> stages_;     ///< By tag
};

FoldedWorkload::FoldedWorkload(const Simulation& whole)
    : whole_(whole), paths_(whole), counters_(whole, paths_.rates_on_demand()) {}

std::unique_ptr<FoldedWorkload> FoldedWorkload::find(const Simulation& whole,
                                                     const ExactWorkBudget& budget) {
  const bool shows_flows = whole.observer != nullptr && whole.observer->wants_flows();
  if (whole.workload.ops.size() < 2 || shows_flows || !whole.actors.empty() ||
      !can_skip_repeats(whole.model)) {
    return nullptr;
  }
  auto made = std::make_unique<FoldedWorkload>(whole);
  if (!made->paths_.has_fixed_routes() || !Folder(*made).fold(budget)) return nullptr;
  return made;
}

Simulation FoldedWorkload::simulation() const {
  TimingOptions model = whole_.model;
  model.overhead = {};  // The routes' latencies hold it
  return {*fabric_, workload_, placement_, model, whole_.observer, {}, whole_.limit};
}

Outcome FoldedWorkload::unfold(Outcome outcome) {
  outcome.approximate |= approximate_;
  outcome.ops = mapped(stand_ins_, [&](std::uint32_t op) { return outcome.ops[op]; });
  outcome.links.clear();
  outcome.bottleneck.reset();
  outcome.lower_bound = {};
  counters_.book_omitted(whole_.workload, paths_);
  counters_.close(outcome);
  return outcome;
}

}  // namespace fabricsim
