#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/engines/fair_share.hpp"
#include "sim/engines/monotone_queue.hpp"
#include "sim/engines/simgrid_engine.hpp"
#include "sim/messages/flow_model.hpp"
#include "sim/pool.hpp"
#include "sim/work_limit.hpp"

namespace fabricsim {

/// The `fast` engine's SimGrid model. It adds up the time that SimGrid says has passed, since the
/// process's one clock goes on from run to run and loses precision as it grows.
class FastModel final : public FlowModel, public EventSource {
 public:
  /// When completions may be rounded to a grid of dates, so that one solve serves many.
  struct Batching {
    double tolerance = 0;
    std::uint64_t exact_rate_updates = 0;  ///< Never before flows have been given this many rates
    bool lone_op = false;
    bool joint_only = false;       ///< Never for flows that are awaited singly
    std::vector<LinkId> changing;  ///< Sorted: the links whose rates change during the run
  };

  FastModel(LinkRates rates, Batching batching, WorkLimit* limit = nullptr);

  void run(const Action& begin) override;
  void stop() override { stopped_ = true; }
  [[nodiscard]] Duration now() const override { return Duration(now_); }
  void call_at(Duration date, Action action) override;
  FlowId launch(std::uint32_t tag, Duration wait, Bytes size,
                std::span<const LinkShare> links) override;
  Bytes cancel(FlowId flow) override;
  void set_rate(LinkId link, Bandwidth rate) override;
  void launch_together(const Action& launch_all) override;

  std::optional<Duration> time_to_next_event() override;
  void advance(Duration passed) override;

  /// Calls `action` once everything else that is due now has happened.
  void call_when_quiet(Action action);

  /// Calls `begin` as if at an earlier `date`, and runs what it launches up to the present. Its
  /// links must have been idle all that time. Only for use from within an action.
  void backdate(Duration date, const Action& begin);

  /// Handles the events before `date` without SimGrid, for flows that are no part of its run.
  void run_before(Duration date);

  [[nodiscard]] bool has_batched() const { return rounding_ != Rounding::none; }
  /// An estimate, as a share of the time; see BatchingError.
  [[nodiscard]] double batching_error() const { return shares_.rounding_error(); }

 private:
  enum class Rounding : std::uint8_t { none, joint, all };
  struct Event {
    enum class Kind : std::uint8_t { wait_over, deadline, action };
    Event(std::uint32_t subject, Kind kind, std::uint32_t deadline_epoch = 0)
        : epoch(deadline_epoch), id_and_kind_(subject << 2 | static_cast<std::uint32_t>(kind)) {}

    /// Of the flow, link or action.
    [[nodiscard]] std::uint32_t id() const { return id_and_kind_ >> 2; }
    [[nodiscard]] Kind kind() const { return static_cast<Kind>(id_and_kind_ & 3); }

    std::uint32_t epoch;

   private:
    std::uint32_t id_and_kind_;  ///< Packed, since the queue moves each event several times
  };

  void handle_due_events();
  void take(const Event& event);
  void choose_rounding();
  void update_rates();

  FairShare shares_;
  MonotoneQueue<Event> events_;
  struct Timer {
    Action action;
    std::uint64_t serial;
  };
  Pool<Timer> timers_;
  std::uint64_t timers_set_ = 0;

  double now_ = 0;
  bool stopped_ = false;

  std::vector<FlowId> starting_;
  std::vector<FairShare::Deadline> deadlines_;
  std::vector<FlowId> drained_;
  std::vector<std::uint32_t> due_timers_;
  std::vector<Action> quiet_actions_;
  std::vector<FlowId> together_;
  bool launching_together_ = false;

  Batching batching_;
  WorkLimit* limit_;
  double work_ = 0;  ///< As last told to `limit_`
  std::uint64_t launches_ = 0;
  std::uint64_t joint_launches_ = 0;
  std::optional<std::uint64_t> solves_in_crowd_;  ///< Since a large one was launched
  Rounding rounding_ = Rounding::none;
};

}  // namespace fabricsim
