#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/messages/connection_queues.hpp"
#include "sim/messages/flow_model.hpp"
#include "sim/messages/message_router.hpp"
#include "sim/messages/start_ticks.hpp"
#include "sim/messages/traffic_counters.hpp"
#include "sim/pool.hpp"
#include "sim/transport.hpp"

namespace fabricsim {

/// Carries messages as flows: leg by leg, and by another path when a link fails under them.
class MessageLayer final : public Transport, private FlowListener {
 public:
  /// `expected_messages` only scales the progress that is reported.
  MessageLayer(const Simulation& simulation, MessageRouter& paths, FlowModel& flows,
               TrafficCounters& counters, double expected_messages);

  void run(const Action& begin) override;
  void stop() override { flows_.stop(); }
  [[nodiscard]] Duration now() const override { return flows_.now(); }
  void call_at(Duration date, Action action) override { flows_.call_at(date, std::move(action)); }

  void send(DeliveryListener& sender, const UnicastMessage& message, std::uint32_t copies) override;
  void send_together(const Action& send_all) override;
  [[nodiscard]] std::optional<std::string> undelivered() const override;

  /// Delivers `message` when a flow that the caller has routed and booked has drained.
  void send_routed(DeliveryListener& sender, const UnicastMessage& message, Duration wait,
                   std::span<const LinkShare> links);

  /// Counts towards the progress messages that a shortcut made needless.
  void count_done(double messages);

  /// Whether ranks were out of step for long enough that a tiny difference could grow large.
  [[nodiscard]] bool is_unsteady() const;

  /// When a failure next starts or ends.
  [[nodiscard]] std::optional<Duration> next_change() const;
  [[nodiscard]] bool has_changes() const { return !change_dates_.empty(); }

 private:
  using InFlightId = std::uint32_t;

  /// A message under way.
  struct InFlightMessage {
    UnicastMessage message;
    DeliveryListener* sender = nullptr;  ///< Null once delivered
    std::uint32_t copies = 1;
    std::uint16_t flows_left = 0;
    std::uint8_t leg = 0;
    bool more_legs = false;
  };
  /// A flow as failures, ties and observers need it. Other runs keep no such record.
  struct FlowState {
    InFlightId in_flight = 0;
    std::optional<FlowId> flow;  ///< Unset once over
    Bytes payload;
    double efficiency = 1;
    Duration sent;
    Duration draining;
    std::vector<LinkShare> links;
    std::uint64_t serial = 0;  ///< Counts launches
  };
  /// Bytes of a message that wait for a path.
  struct Stall {
    InFlightId in_flight = 0;
    Bytes payload;
    Duration retry;
    std::vector<LinkShare> lost_path;
  };

  void drained(std::span<std::uint32_t> tags) override;

  void fetch(std::span<const InFlightId> ids);

  [[nodiscard]] bool takes_turns(const BoundOp& op, const UnicastMessage& message) const {
    return model_.sync == Sync::receipt && (!has_packets_ || paths_.within_node(op, message));
  }
  void start_leg(InFlightId id, Bytes payload, Duration wait_added);
  void start_first_leg(InFlightId id, Duration waited);
  void launch(InFlightId id, Duration wait, Bytes payload, double efficiency,
              std::span<const LinkShare> links);
  void finish_leg(InFlightId id);
  InFlightId end_flow(std::uint32_t id);

  void schedule_failures();
  void apply_change();
  void resume(const FlowState& state, Bytes payload_left);
  void retry_stalls();
  [[nodiscard]] bool is_up(std::span<const LinkShare> links) const;

  const TimingOptions& model_;
  Observer* observer_;
  MessageRouter& paths_;
  FlowModel& flows_;
  TrafficCounters& counters_;

  Pool<InFlightMessage> in_flight_;
  ConnectionQueues connections_;  ///< Used only under `sync: receipt`

  std::vector<Duration> change_dates_;
  std::size_t changes_applied_ = 0;
  bool has_packets_;
  bool reports_flows_;
  /// Whether the order of deliveries at one instant can change a path, or a connection's queue.
  bool ties_matter_;
  /// Whether a failure, a choice of path or a shared adder can throw ranks out of step; see
  /// StartTicks.
  bool may_be_unsteady_;
  bool keeps_flow_states_;
  std::uint64_t launches_ = 0;
  bool sending_together_ = false;
  StartTicks ticks_;
  std::uint64_t starts_on_ticks_ = 0;
  std::size_t ranks_;
  Pool<FlowState> flow_states_;
  std::vector<Stall> stalls_;

  double expected_messages_;
  double messages_done_ = 0;
  double next_report_ = 0;
};

}  // namespace fabricsim
