#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/engines/actors.hpp"
#include "sim/op_order.hpp"
#include "sim/steps/collective_run.hpp"

namespace fabricsim {

/// Where an engine may step in to save work. As they stand, these simulate everything.
class Shortcuts {
 public:
  virtual ~Shortcuts() = default;

  /// A collective or a transfer is about to start. If it does so `jointly`, all members at once,
  /// the shortcut may return true to take it over, and must then call WorkloadRun::simulate() or
  /// WorkloadRun::finish() itself.
  virtual bool take_collective(std::uint32_t /*op*/, bool /*jointly*/) { return false; }
  /// An awaited member has finished its part. Returns true to hold it until the op's end.
  virtual bool take_member(std::uint32_t /*op*/) { return false; }
  /// Returns true to call WorkloadRun::finish() itself.
  virtual bool take_ending(const CollectiveRun& /*run*/) { return false; }
  /// See CollectiveOwner::at_joint_stage().
  virtual void at_joint_stage(CollectiveRun& run) { run.proceed(); }
  virtual void run_over() {}
};

/// Runs all the ops of a workload on one engine.
class WorkloadRun final : private CollectiveOwner {
 public:
  WorkloadRun(const Simulation& simulation, Transport& transport);

  /// Gives the times only. Throws Unfinished if anything is left over.
  Outcome run(Shortcuts& shortcuts);

  // The rest serves shortcuts.

  /// With the ops that actors have started.
  [[nodiscard]] const Workload& workload() const { return workload_; }
  [[nodiscard]] BoundOp bind(std::uint32_t op) const;
  [[nodiscard]] const std::vector<Stage>& stages_of(std::uint32_t op) const;

  void simulate(std::uint32_t op);
  void finish(std::uint32_t op, const std::vector<PhaseTime>& phases);

  [[nodiscard]] std::size_t collectives_under_way() const { return collectives_under_way_; }
  [[nodiscard]] bool is_awaited(std::uint32_t op) const {
    return actors_.any_left() || order_.awaited(op);
  }
  [[nodiscard]] bool awaits_members(std::uint32_t op) const override {
    return order_.awaited_by_member(op);
  }
  /// By op; zero where it has not started or ended.
  [[nodiscard]] std::span<const Span> spans() const { return outcome_.ops; }
  [[nodiscard]] std::size_t ops_left() const { return ops_left_; }
  /// The first date at which an actor, or the end of some compute, may add traffic.
  [[nodiscard]] std::optional<Duration> next_start() const;

 private:
  void member_done(std::uint32_t op, Rank member) override;
  void collective_done(CollectiveRun& run) override;
  void at_joint_stage(CollectiveRun& run) override { shortcuts_->at_joint_stage(run); }

  std::uint32_t start_for_actor(const Op& op);
  void stop_if_over();
  void start_compute(std::uint32_t op, std::optional<Rank> member);
  void end_compute(std::uint32_t op, std::optional<Rank> member);
  void arrive(std::uint32_t op, Rank member);
  void admit(std::uint32_t op);
  void start_sending(std::uint32_t op, bool jointly);
  CollectiveRun& open_collective(std::uint32_t op);
  [[nodiscard]] std::string name_of(std::uint32_t op) const;
  [[nodiscard]] std::string first_unfinished() const;

  enum class State : std::uint8_t { waiting, computing, sending, over };

  const Simulation& simulation_;
  std::optional<Workload> growing_;  ///< A copy for actors to add ops to
  const Workload& workload_;
  Transport& transport_;

  OpOrder order_;
  Shortcuts* shortcuts_ = nullptr;
  std::vector<std::vector<Stage>> stages_;  ///< By pattern

  std::vector<State> states_;
  std::size_t ops_left_;
  std::size_t collectives_under_way_ = 0;
  std::unordered_map<std::uint32_t, std::unique_ptr<CollectiveRun>> collectives_;
  std::unordered_map<std::uint32_t, std::size_t> members_computed_;
  /// By op that has not started to send: the members that have got there.
  std::unordered_map<std::uint32_t, std::vector<Rank>> arrived_;
  std::multiset<Duration> compute_ends_;  ///< Those that something waits for
  Outcome outcome_;
  Actors actors_;
};

}  // namespace fabricsim
