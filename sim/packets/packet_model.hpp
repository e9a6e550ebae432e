#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sim/engines/fast_model.hpp"
#include "sim/messages/message_router.hpp"
#include "sim/packets/connections.hpp"
#include "sim/packets/steady_flows.hpp"
#include "sim/packets/work_meter.hpp"

namespace fabricsim::packets {

/// The `packet` engine's SimGrid model. A flow crosses the network as packets and the links inside
/// its nodes as a fluid, both at once, and has drained when both have. Like SimGrid's ns-3 model,
/// it runs its packets ahead to the next delivery, or to the next date of anything else.
class PacketModel final : public FlowModel, private FlowListener, private EventSource {
 public:
  PacketModel(const Simulation& simulation, MessageRouter& paths, WorkMeter& work);

  void run(const Action& begin) override;
  void stop() override { stopped_ = true; }
  [[nodiscard]] Duration now() const override { return fluid_.now(); }
  void call_at(Duration date, Action action) override { fluid_.call_at(date, std::move(action)); }

  [[nodiscard]] bool has_packets() const override { return true; }
  [[nodiscard]] bool must_stop(std::span<const LinkShare> links,
                               std::span<const LinkId> changed) const override;
  void introduce(const BoundOp& op, const UnicastMessage& message) override;
  FlowId launch(std::uint32_t tag, Duration wait, Bytes size,
                std::span<const LinkShare> links) override;
  Bytes cancel(FlowId id) override;
  void set_rate(LinkId link, Bandwidth rate) override;

  [[nodiscard]] Recorder& recorder() { return recorder_; }
  /// How long the rates of the queue pairs must hold still before they can be taken as steady.
  [[nodiscard]] Duration settling_time() const;
  [[nodiscard]] bool joins_switches(LinkId link) const;
  /// What store-and-forward adds to a lone flow.
  [[nodiscard]] Duration storing_time(std::span<const LinkShare> links, Bytes size) const;
  [[nodiscard]] PacketStats stats(Duration end);
  /// By LinkId, where it is the switches that choose links: the payload that each has carried.
  [[nodiscard]] std::vector<Bytes> chosen_loads();

 private:
  struct Flow {
    std::uint32_t tag = 0;
    std::uint32_t parts_left = 0;
    std::optional<FlowId> fluid;
    Bytes unposted;  ///< While it waits
    std::vector<QueuePair*> pairs;
    bool cancelled = false;
  };
  /// A flow whose packets have yet to start.
  struct Posting {
    FlowId id = 0;
    Connections::Owner owner;
    Rank distance = 0;  ///< From its sender on round its op's ranks to its receiver
    Connections::Path path;
    std::vector<LinkShare> links;  ///< Of the path
  };

  std::optional<Duration> time_to_next_event() override;
  void advance(Duration passed) override { fluid_.advance(passed); }
  void drained(std::span<std::uint32_t> ids) override;

  [[nodiscard]] bool carries_packets(LinkId link) const { return map_.port_of(link) != no_port; }
  void post_due();
  void post(const Posting& posting);
  void rescue(QueuePair& closed);
  void end_parts(std::span<const FlowId> ids);
  void follow_failures();
  void run_packets(Tick limit);
  [[nodiscard]] std::vector<Bandwidth> fluid_rates() const;

  const Simulation& simulation_;
  MessageRouter& paths_;
  WorkMeter& work_;
  PortMap map_;
  std::vector<std::uint8_t> priorities_;  ///< By traffic class
  Settings settings_;
  PacketNetwork network_;
  Recorder recorder_;
  Connections connections_;
  SteadyFlows steady_;
  FastModel fluid_;  ///< Also keeps the clock and the timers

  std::vector<DeviceId> islands_;  ///< See PortMap::islands(); set at each change
  Pool<Flow> flows_;
  Posting next_;  ///< What introduce() has told of the next flow
  std::vector<Posting> due_;
  bool delivering_ = false;  ///< A timer is set to report what the network has delivered
  bool stopped_ = false;
};

/// Throws the Refusal that a run would if the stated buffer is too small.
void check_buffers(const Simulation& simulation);

}  // namespace fabricsim::packets
