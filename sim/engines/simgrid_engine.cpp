// The one file that knows how SimGrid 3.30 to 4.x differ.

#include "sim/engines/simgrid_engine.hpp"

#include <csignal>
#include <memory>

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <simgrid/version.h>
#include <xbt/log.h>

#if SIMGRID_VERSION >= 33600
#include <simgrid/simcall.hpp>
#else
#include <simgrid/simix.hpp>
#endif

namespace fabricsim {
namespace {

/// SimGrid cannot unplug a model, so one stays in place and serves each run's source in turn.
class PluggedModel : public simgrid::kernel::resource::Model {
 public:
  PluggedModel() : Model("fabricsim") {}

  double next_occurring_event(double /*now*/) override {
    constexpr double no_event = -1;
    const auto wait = source->time_to_next_event();
    return wait ? wait->seconds() : no_event;
  }

  void update_actions_state(double /*now*/, double delta) override {
    source->advance(Duration(delta));
  }

  EventSource* source = nullptr;
};

struct SimGrid {
  SimGrid() {
    // SimGrid installs its own handlers for these as it starts, so ours are put back afterwards.
    struct sigaction interrupt {};
    struct sigaction crash {};
    sigaction(SIGINT, nullptr, &interrupt);
    sigaction(SIGSEGV, nullptr, &crash);
    xbt_log_control_set("root.thres:warning");
    // SimGrid owns its engine and deletes the implementation at exit.
    engine = new simgrid::s4u::Engine("fabricsim");
    // The defaults model TCP across the Internet.
    for (const char* setting : {
             "network/model:CM02",
             "network/crosstraffic:0",
             "network/TCP-gamma:1e30",
             SIMGRID_VERSION >= 33400 ? "precision/timing:1e-13" : "surf/precision:1e-13",
             SIMGRID_VERSION >= 33400 ? "precision/work-amount:1e-9" : "maxmin/precision:1e-9",
             "contexts/stack-size:64",
             "contexts/guard-size:0",
         }) {
      simgrid::s4u::Engine::set_config(setting);
    }
#if SIMGRID_VERSION >= 40000
    simgrid::s4u::NetZone* const root = engine->get_netzone_root();
#else
    simgrid::s4u::NetZone* const root = simgrid::s4u::create_empty_zone("root");
#endif
    host = add_simgrid_host(*root, "actors");
    root->seal();
    engine->add_model(model);
    sigaction(SIGINT, &interrupt, nullptr);
    sigaction(SIGSEGV, &crash, nullptr);
  }

  simgrid::s4u::Engine* engine = nullptr;
  simgrid::s4u::Host* host = nullptr;
  std::shared_ptr<PluggedModel> model = std::make_shared<PluggedModel>();
};

SimGrid& the_simgrid() {
  static SimGrid instance;
  return instance;
}

}  // namespace

simgrid::kernel::routing::NetZoneImpl& simgrid_root() {
  return *the_simgrid().engine->get_netzone_root()->get_impl();
}

simgrid::s4u::Host& simgrid_host() { return *the_simgrid().host; }

void run_simgrid(EventSource& source) {
  SimGrid& instance = the_simgrid();
  instance.model->source = &source;
  instance.engine->run();
}

void in_simgrid_kernel(const std::function<void()>& action) {
#if SIMGRID_VERSION >= 33100
  simgrid::kernel::actor::simcall_answered(action);
#else
  simgrid::kernel::actor::simcall(action);
#endif
}

simgrid::s4u::Host* add_simgrid_host(simgrid::s4u::NetZone& zone, const std::string& name) {
#if SIMGRID_VERSION >= 40000
  return zone.add_host(name, 1.0)->seal();
#else
  return zone.create_host(name, 1.0)->seal();
#endif
}

simgrid::s4u::Link* add_simgrid_link(simgrid::s4u::NetZone& zone, const std::string& name) {
#if SIMGRID_VERSION >= 40000
  return zone.add_link(name, 1.0);
#else
  return zone.create_link(name, 1.0);
#endif
}

void set_exact_size(simgrid::s4u::Comm& transfer, Bytes size) {
  // The setter is protected from 3.34 on, so a derived class has to name it.
  struct Opened : simgrid::s4u::Activity {
    using Activity::set_remaining;
  };
  (transfer.*&Opened::set_remaining)(size.count());
}

}  // namespace fabricsim
