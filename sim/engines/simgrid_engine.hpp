#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/units.hpp"

namespace simgrid::kernel::routing {
class NetZoneImpl;
}

namespace simgrid::s4u {
class Comm;
class Host;
class Link;
class NetZone;
}  // namespace simgrid::s4u

namespace fabricsim {

/// Our part of a SimGrid model. SimGrid asks all its models and timers for their next event, moves
/// its clock to the first, and tells every model how far it went.
class EventSource {
 public:
  virtual ~EventSource() = default;

  /// Nothing if it has none. Every actor is blocked.
  virtual std::optional<Duration> time_to_next_event() = 0;
  /// At most that time has passed. The actors that this wakes have yet to run.
  virtual void advance(Duration passed) = 0;
};

/// Starts the process's one SimGrid engine, set up for RDMA fabrics, and returns its empty root.
simgrid::kernel::routing::NetZoneImpl& simgrid_root();

/// Where actors live. No flow crosses it.
simgrid::s4u::Host& simgrid_host();

/// Runs SimGrid's event loop until no actor, model or timer, nor `source`, has an event left.
void run_simgrid(EventSource& source);

// What SimGrid's versions spell differently.

/// Has the kernel run `action` for the calling actor, and waits for that.
void in_simgrid_kernel(const std::function<void()>& action);
simgrid::s4u::Host* add_simgrid_host(simgrid::s4u::NetZone& zone, const std::string& name);
/// Its rate is yet to be set.
simgrid::s4u::Link* add_simgrid_link(simgrid::s4u::NetZone& zone, const std::string& name);
/// Before it starts. The usual ways round to whole bytes.
void set_exact_size(simgrid::s4u::Comm& transfer, Bytes size);

}  // namespace fabricsim
