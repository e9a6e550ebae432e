#include "study/analysis/schedule_loads.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/lists.hpp"
#include "sim/analysis/schedule_walk.hpp"

namespace fabricsim {
namespace {

/// One step of a schedule, or nothing past its end.
std::optional<StepRange> step_at(std::span<const StepRange> stages, std::uint32_t step) {
  const auto end_of = [](const StepRange& range) { return range.first_step + range.steps; };
  const auto found = std::ranges::upper_bound(stages, step, {}, end_of);
  if (found == stages.end()) return std::nullopt;
  return StepRange{found->stage, step - found->first_step, step, 1};
}

class LoadMeter {
 public:
  LoadMeter(const Fabric& fabric, const Job& job, const TimingOptions& model, JobRank watched)
      : fabric_(fabric),
        workload_(job.workload),
        watched_(watched),
        paths_(fabric, job.placement, model),
        loads_(fabric.link_count()) {
    for (const Pattern& pattern : workload_.patterns) stages_.push_back(pattern.schedule->stages());
    ranges_ = mapped(stages_, step_ranges);
  }

  /// The steps at which the messages change, with the phase that each opens.
  std::map<std::uint32_t, std::string> changes() const {
    std::map<std::uint32_t, std::string> changes = {{0, ""}};
    for (const std::vector<StepRange>& ranges : ranges_) {
      for (const auto& [stage, offset, first, steps] : ranges) {
        if (changes[first].empty()) changes[first] = stage->phase;
        for (const std::uint32_t own : stage->lane_steps) changes.try_emplace(first + own);
        changes.try_emplace(first + steps);
      }
    }
    return changes;
  }

  [[nodiscard]] const std::vector<Bytes>& link_bytes() const { return link_bytes_; }

  StepLoad measure(std::uint32_t step, const MessageVisitor& visit_message) {
    StepLoad load{.first_step = step};
    link_messages_.assign(fabric_.link_count(), 0);
    loads_.clear();
    paths_.forget_flows();
    for (std::uint32_t index = 0; index < workload_.ops.size(); ++index) {
      const Op& op = workload_.ops[index];
      const auto range =
          op.pattern == Op::no_pattern ? std::nullopt : step_at(ranges_[op.pattern], step);
      if (!range) continue;
      const BoundOp bound{.index = index,
                          .pattern = &workload_.patterns[op.pattern],
                          .members = workload_.groups[op.group]};
      const auto visit = [&](const RoutedMessage& routed) {
        add(bound, routed, load);
        if (visit_message) visit_message(bound, routed.message);
      };
      if (const auto stranded = route_step(paths_, bound, *range, visit)) {
        throw Unreachable(fmt::format("in step {}, rank {} cannot reach rank {}", step,
                                      bound.members[stranded->from].number(),
                                      bound.members[stranded->to].number()));
      }
    }
    find_busiest(load);
    return load;
  }

 private:
  void add(const BoundOp& op, const RoutedMessage& routed, StepLoad& load) {
    const UnicastMessage& message = routed.message;
    ++load.messages;
    if (op.members[message.from] == watched_)
      load.partners[op.members[message.to].number()] += message.size;
    load.largest_message = std::max(load.largest_message, message.size);
    load.max_hops = std::max(load.max_hops, routed.route.hops);
    loads_.add(routed);
    routed.for_each_link([&](LinkId link, double share) { link_messages_[link] += share; });
    paths_.count_flows(routed.route.links, +1);
  }

  void find_busiest(StepLoad& load) {
    link_bytes_.assign(fabric_.link_count(), Bytes());
    for (const LinkId link : loads_.links()) link_bytes_[link] = loads_.on(link);
    std::optional<LinkId> busiest;
    for (LinkId link = 0; link < link_messages_.size(); ++link) {
      if (link_messages_[link] == 0) continue;
      const Duration time = link_bytes()[link] / paths_.router().rate(link);
      if (busiest && time <= load.busiest_time * (1 + 1e-9)) continue;
      busiest = link;
      load.busiest_time = time;
    }
    if (!busiest) return;
    load.max_link_messages = std::ranges::max(link_messages_);
    load.max_link_bytes = std::ranges::max(link_bytes());
    load.busiest_link = fabric_.link_name(*busiest);
    load.busiest_messages = link_messages_[*busiest];
    load.busiest_bytes = link_bytes()[*busiest];
  }

  const Fabric& fabric_;
  const Workload& workload_;
  JobRank watched_;
  MessageRouter paths_;
  LinkLoads loads_;
  std::vector<Bytes> link_bytes_;
  std::vector<double> link_messages_;
  std::vector<std::vector<Stage>> stages_;      ///< By pattern
  std::vector<std::vector<StepRange>> ranges_;  ///< Of those stages
};

}  // namespace

void for_each_step_load(const Fabric& fabric, const Job& job, const TimingOptions& model,
                        Rank watched, const StepVisitor& visit,
                        const MessageVisitor& visit_message) {
  LoadMeter meter(fabric, job, model, JobRank(watched));
  const std::map<std::uint32_t, std::string> changes = meter.changes();
  std::string phase;
  for (auto change = changes.begin(); std::next(change) != changes.end(); ++change) {
    if (!change->second.empty()) phase = change->second;
    StepLoad load = meter.measure(change->first, visit_message);
    load.steps = std::next(change)->first - change->first;
    load.phase = phase;
    if (!visit(load, meter.link_bytes())) return;
  }
}

}  // namespace fabricsim
