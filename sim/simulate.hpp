#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fabrics/fabric.hpp"
#include "sim/actor.hpp"
#include "sim/engine.hpp"
#include "sim/observer.hpp"
#include "sim/packet_stats.hpp"
#include "sim/timing_options.hpp"
#include "sim/workload.hpp"

namespace fabricsim {

class WorkLimit;

/// One run's input. It owns nothing.
struct Simulation {
  const Fabric& fabric;
  const Workload& workload;
  std::span<const GpuId> placement;  ///< The GPU of each job rank
  TimingOptions model;
  Observer* observer = nullptr;
  std::span<const Actor> actors;
  WorkLimit* limit = nullptr;
};

struct Span {
  Duration start;
  Duration end;
};

struct PhaseTime {
  std::string name;
  Duration time;
};

/// The traffic of the ops that share one account.
struct Traffic {
  /// Summed over a tier's links, so a message through one switch counts twice. Indexed like
  /// Fabric::tier_names().
  std::vector<Bytes> tier_bytes;
  std::vector<Bytes> sent;      ///< By job rank
  std::vector<Bytes> received;  ///< By job rank
};

struct LinkTraffic {
  LinkId link = 0;
  Bytes bytes;
  Duration busy;  ///< Its bytes over the highest rate that it had during the run
};

struct Outcome {
  Duration time;
  bool approximate = false;  ///< A shortcut spent some of the tolerance
  bool unsteady = false;     ///< The least change of input may move the time by a few percent
  /// The busiest link's bytes over its rate.
  Duration lower_bound;
  std::optional<LinkId> bottleneck;  ///< That link; unset if no byte moved
  std::vector<LinkTraffic> links;    ///< Those that carried bytes, by rising LinkId
  std::vector<Traffic> accounts;     ///< Like Workload::account_names
  std::vector<Span> ops;             ///< From an op's first member starting to its last finishing
  /// The named phases of the op that ended last.
  std::vector<PhaseTime> phases;
  PacketStats packets;

  [[nodiscard]] LinkTraffic traffic_on(LinkId link) const;
};

/// The size of a run, from a sample of its listed ops.
struct Estimate {
  double messages = 0;
  double simulated_messages = 0;  ///< If every shortcut that might apply does
  Bytes memory;                   ///< Roughly the most that it allocates

  /// Of a current server's core.
  [[nodiscard]] Duration cpu_time() const { return simulated_messages * 1_us; }
};
[[nodiscard]] Estimate estimate_run(const Simulation& simulation, const Engine& engine);

/// Throws Refusal if the run would take more memory than is available, or too long.
void check_size(const Estimate& estimate, const Fabric& fabric);

/// Like estimate_run() for the fast engine, but it tries the proofs on which the shortcuts of large
/// stages rest, with each op taken alone. Throws the Refusal that simulate() would.
[[nodiscard]] Estimate forecast_run(const Simulation& simulation);

/// Runs the workload to its end. May be called any number of times in a process, from one thread.
/// Throws Refusal if it would not fit the machine, Unreachable or Unfinished.
[[nodiscard]] Outcome simulate(const Simulation& simulation, const Engine& engine,
                               const Estimate& estimate);
[[nodiscard]] inline Outcome simulate(const Simulation& simulation,
                                      const Engine& engine = Engine::fast) {
  return simulate(simulation, engine, estimate_run(simulation, engine));
}

}  // namespace fabricsim
