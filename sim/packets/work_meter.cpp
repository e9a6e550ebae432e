#include "sim/packets/work_meter.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "fabrics/transport_spec.hpp"
#include "sim/analysis/schedule_walk.hpp"
#include "sim/estimate.hpp"
#include "sim/packets/repeated_steps.hpp"
#include "sim/packets/steady_flows.hpp"

namespace fabricsim::packets {
namespace {

constexpr double packets_per_s = 1.5e6;

struct Work {
  double all = 0;
  double least = 0;  ///< If every skip that might apply does
};

Work work_of(const Simulation& simulation, const BoundOp& op, MessageRouter& paths) {
  const Fabric& fabric = simulation.fabric;
  const double tolerance = simulation.model.tolerance;
  const auto in_network = [&](const LinkShare& share) {
    return is_network_tier(fabric.tier_names()[fabric.tier_of(share.link)]);
  };
  const bool skips_steps =
      tolerance > 0 && can_skip_repeats(simulation.model) && !op.schedule().has_dependencies();
  const std::vector<Stage> stages = op.schedule().stages();
  Work work;
  for (const StepRange& range : step_ranges(stages)) {
    route_sample(paths, op, range, {}, [&](const RoutedMessage& routed, double messages) {
      const double steps = routed.repeats();
      for (const Route::Flow& flow : routed.route.flows) {
        const Bytes size = flow.share * routed.message.size / routed.cost.efficiency;
        const double packets = std::ranges::any_of(routed.route.links_of(flow), in_network)
                                   ? std::max(std::ceil(size / fabric.transport()->mtu), 1.0)
                                   : 1;
        work.all += messages * steps * packets;
        work.least += messages *
                      (skips_steps ? std::min(steps, RepeatedSteps::least_steps) : steps) *
                      std::min(packets, 4 * SteadyFlows::packets_per_window(tolerance));
      }
    });
  }
  return work;
}

[[noreturn]] void refuse(double packets, double limit, const char* how) {
  throw Refusal(
      fmt::format("the run would simulate about {} packets, or {} of work, {}; the limit is {}",
                  grouped(packets), to_text(Duration(packets / packets_per_s)), how,
                  grouped(limit)),
      "use fewer GPUs or smaller sizes, a larger model.tolerance, or --engine fast");
}

}  // namespace

WorkMeter::WorkMeter(const Simulation& simulation, WorkLimits limits)
    : observer_(simulation.observer),
      limits_(limits),
      has_tolerance_(simulation.model.tolerance > 0) {
  const Workload& workload = simulation.workload;
  MessageRouter paths(simulation);
  std::map<std::pair<std::uint32_t, std::uint32_t>, Work> known;  // By pattern and group
  double least = 0;
  for (const Op& op : workload.ops) {
    if (op.pattern == Op::no_pattern) continue;
    const auto [entry, is_new] = known.try_emplace({op.pattern, op.group});
    if (is_new) {
      entry->second = work_of(
          simulation,
          {.pattern = &workload.patterns[op.pattern], .members = workload.groups[op.group]}, paths);
    }
    expected_ += entry->second.all;
    least += entry->second.least;
  }
  if (least > limits.packets) {
    refuse(least, limits.packets, has_tolerance_ ? "even with skipping" : "with no skipping");
  }
}

Duration WorkMeter::most_cpu_time() const {
  return Duration(std::min(expected_, limits_.packets) / packets_per_s);
}

void WorkMeter::note_packets(double simulated, double with_skipped) {
  constexpr double between_reports = 100'000;
  simulated_ = simulated;
  const double done = with_skipped + flows_ + skipped_flows_;
  if (done < next_report_) return;
  next_report_ = done + between_reports;
  const double spent = simulated + flows_;
  const double projected = spent * std::max(expected_ / done, 1.0);
  // Over the limit, the run will skip or be refused, so its pace says nothing of the time left.
  if (observer_ != nullptr && projected <= limits_.packets) {
    observer_->progress(done / std::max(done, expected_));
  }
  if (spent > limits_.trial_packets && projected > limits_.packets) {
    refuse(projected, limits_.packets, "since too little of it is steady enough to skip");
  }
}

}  // namespace fabricsim::packets
