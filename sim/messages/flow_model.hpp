#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "fabrics/router.hpp"
#include "sim/clock.hpp"
#include "sim/messages/unicast_message.hpp"

namespace fabricsim {

using FlowId = std::uint32_t;

class FlowListener {
 public:
  virtual ~FlowListener() = default;

  /// All the flows that have drained at this instant, in no order, by the tags that they were
  /// launched with. The listener may overwrite them.
  virtual void drained(std::span<std::uint32_t> tags) = 0;
};

/// Flows that share links max-min fairly: what the MessageLayer needs of a flow-level engine.
class FlowModel : public Clock {
 public:
  void report_to(FlowListener& listener) { listener_ = &listener; }

  /// Starts a flow that waits and then drains. Its links must be up.
  virtual FlowId launch(std::uint32_t tag, Duration wait, Bytes size,
                        std::span<const LinkShare> links) = 0;
  /// Removes a flow that has not been reported as drained, and returns what it had left.
  virtual Bytes cancel(FlowId flow) = 0;
  /// No flow that must_stop() may be on the link, waiting or draining.
  virtual void set_rate(LinkId link, Bandwidth rate) = 0;

  /// Calls `launch_all`, whose flows matter only once the last of them has drained.
  virtual void launch_together(const Action& launch_all) { launch_all(); }

  /// A model with packets keeps the messages of a connection between nodes in order, and reports
  /// the progress.
  [[nodiscard]] virtual bool has_packets() const { return false; }
  /// Whether a flow over `links` must be cancelled, now that the sorted `changed` have new rates.
  [[nodiscard]] virtual bool must_stop(std::span<const LinkShare> links,
                                       std::span<const LinkId> changed) const {
    return std::ranges::any_of(links, [&](const LinkShare& share) {
      return std::ranges::binary_search(changed, share.link);
    });
  }
  /// Tells a model with packets whose flows are launched next.
  virtual void introduce(const BoundOp& /*op*/, const UnicastMessage& /*message*/) {}

 protected:
  FlowListener* listener_ = nullptr;
};

}  // namespace fabricsim
