#include "sim/packets/packet_run.hpp"

#include <fmt/core.h>

#include "core/errors.hpp"
#include "sim/packets/repeated_steps.hpp"
#include "sim/shortcuts/fast_run.hpp"

namespace fabricsim {
namespace {

void check_carries_packets(const Fabric& fabric) {
  if (const std::string_view type = fabric.type_name(); type == "torus" || type == "dragonfly") {
    throw Refusal(fmt::format("the packet engine lacks the virtual channels that keep a {} free of "
                              "deadlock",
                              type),
                  "use --engine fast");
  }
  if (!fabric.transport()) {
    throw Refusal("the packet engine needs fabric.transport", "set it to roce, infiniband or uec");
  }
}

}  // namespace

Duration packets::forecast_packets(const Simulation& simulation) {
  check_carries_packets(simulation.fabric);
  check_buffers(simulation);
  return WorkMeter(simulation, {}).most_cpu_time();
}

Outcome packets::run_packets(const Simulation& simulation, WorkLimits limits) {
  const Fabric& fabric = simulation.fabric;
  check_carries_packets(fabric);
  WorkMeter work(simulation, limits);
  MessageRouter paths(fabric, simulation.placement, simulation.model, /*separate_paths=*/true);
  PacketModel model(simulation, paths, work);
  TrafficCounters counters(simulation, paths.rates());
  MessageLayer transport(simulation, paths, model, counters, 0);
  WorkloadRun run(simulation, transport);
  RepeatedSteps repeats({simulation, paths, model, transport, counters, run, work});

  Outcome outcome = run.run(repeats);
  outcome.approximate = model.recorder().has_skipped();
  outcome.packets = model.stats(outcome.time);
  counters.share_out(model.chosen_loads());
  counters.close(outcome);
  if (outcome.approximate) respect_lower_bound(outcome, simulation.model.tolerance);
  return outcome;
}

const Engine Engine::packet = {
    .name = "packet",
    .run = [](const Simulation& simulation,
              double /*messages*/) { return packets::run_packets(simulation); },
    .memory = {900, 1'100, 60}};  // A flow has a queue pair

}  // namespace fabricsim
