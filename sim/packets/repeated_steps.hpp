#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "sim/messages/message_layer.hpp"
#include "sim/packets/packet_model.hpp"
#include "sim/workload_run.hpp"

namespace fabricsim::packets {

/// Skips the rest of a stage's identical steps, once they have been seen to end at a steady pace.
/// That needs a collective with the fabric to itself, and no failure or other op due.
class RepeatedSteps final : public Shortcuts {
 public:
  static constexpr double least_steps = 32;  ///< That are simulated

  /// The parts of the run that it works on.
  struct Parts {
    const Simulation& simulation;
    MessageRouter& paths;
    PacketModel& model;
    MessageLayer& transport;
    TrafficCounters& counters;
    WorkloadRun& run;
    WorkMeter& work;
  };

  explicit RepeatedSteps(Parts parts);
  ~RepeatedSteps() override;

  void at_joint_stage(CollectiveRun& run) override;

 private:
  class WatchedStage;

  /// Notes that a step has ended on all ranks. Returns the time of each step to come, if `left` of
  /// them may be skipped.
  std::optional<Duration> end_step(const CollectiveRun& run, std::uint32_t left);
  [[nodiscard]] Duration least_step(const CollectiveRun& run) const;
  void begin_watching(const CollectiveRun& run);
  /// Passes `done` steps that have run, and then `skipped` more.
  void skip(CollectiveRun& run, std::uint32_t done, std::uint32_t skipped, Duration period);

  Parts parts_;
  std::map<std::uint32_t, std::unique_ptr<WatchedStage>> stages_;  ///< By op

  // Of the one stage that is being timed.
  std::pair<std::uint32_t, const Stage*> timed_;  ///< With its op
  Recorder::Mark start_;
  std::uint32_t first_offset_ = 0;
  std::vector<Duration> ends_;  ///< Of its steps
  std::size_t next_check_ = 0;
};

}  // namespace fabricsim::packets
