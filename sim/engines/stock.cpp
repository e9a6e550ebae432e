// The `stock` engine: SimGrid's own actors, links, CM02 model and solver.

#include <cmath>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Mailbox.hpp>
#include <simgrid/s4u/Semaphore.hpp>

#include "core/errors.hpp"
#include "sim/engines/simgrid_engine.hpp"
#include "sim/messages/message_layer.hpp"
#include "sim/workload_run.hpp"

namespace fabricsim {
namespace {

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;
using SimGridPath = std::vector<simgrid::kernel::resource::StandardLinkImpl*>;

/// A path depends on more than its two hosts, so the zone is told it as each transfer starts.
class ComputedZone : public routing::NetZoneImpl {
 public:
  /// The root is sealed and takes no child, so this zone stands beside it, with the same models.
  explicit ComputedZone(const NetZoneImpl& root) : NetZoneImpl("fabric") {
    set_network_model(root.get_network_model());
    set_cpu_pm_model(root.get_cpu_pm_model());
    set_cpu_vm_model(root.get_cpu_vm_model());
    set_disk_model(root.get_disk_model());
    set_host_model(root.get_host_model());
  }

  void get_local_route(const routing::NetPoint* /*from*/, const routing::NetPoint* /*to*/,
                       routing::Route* route, double* /*latency*/) override {
    route->link_list_ = *starting.front();
    starting.pop_front();
  }
  void get_graph(const s_xbt_graph_t* /*graph*/,
                 std::map<std::string, xbt_node_t, std::less<>>* /*nodes*/,
                 std::map<std::string, xbt_edge_t, std::less<>>* /*edges*/) override {}

  /// The kernel starts a round's transfers in the order in which their actors asked.
  std::deque<const SimGridPath*> starting;
};

class StockModel final : public FlowModel, private EventSource {
 public:
  explicit StockModel(std::span<const Bandwidth> rates) {
    zone_ = new ComputedZone(simgrid_root());  // It lasts as long as SimGrid's engine
    host_ = add_simgrid_host(*zone_->get_iface(), "ranks");
    links_.reserve(rates.size());
    for (const Bandwidth rate : rates) {
      // CM02 favours short paths, so links have no latency and the actors wait it out first.
      links_.push_back(
          {add_simgrid_link(*zone_->get_iface(), std::to_string(links_.size())), rate});
    }
    zone_->seal();
  }

  void run(const Action& begin) override {
    call_at(Duration(), begin);
    run_simgrid(*this);
  }

  void stop() override { stopped_ = true; }

  [[nodiscard]] Duration now() const override {
    return std::max(Duration(s4u::Engine::get_clock() - epoch_), last_timer_);
  }

  void call_at(Duration date, Action action) override {
    timers_.emplace(date, std::pair(timers_set_++, std::move(action)));
  }

  FlowId launch(std::uint32_t tag, Duration wait, Bytes size,
                std::span<const LinkShare> links) override {
    if (idle_.empty()) add_sender();
    const FlowId id = idle_.back();
    idle_.pop_back();
    Sender& sender = senders_[id];
    sender.tag = tag;
    sender.wait = wait;
    sender.left = size;
    sender.path.clear();
    if (size > Bytes()) {
      for (const LinkShare& share : links) extend(sender.path, share);
    }
    sender.work->release();
    return id;
  }

  Bytes cancel(FlowId flow) override {
    Sender& sender = senders_[flow];
    if (sender.transfer) sender.left = Bytes(sender.transfer->get_remaining());
    sender.actor->kill();
    return sender.left;
  }

  void set_rate(LinkId id, Bandwidth rate) override {
    links_[id].rate = rate;
    links_[id].unit = 0;
  }

 private:
  struct Link {
    s4u::Link* link = nullptr;
    Bandwidth rate;
    double unit = 0;  ///< The fraction that one crossing stands for; 0 until first used
  };

  /// An actor that carries one flow at a time, so a ring has one for each rank.
  struct Sender {
    s4u::ActorPtr actor;
    s4u::SemaphorePtr work = s4u::Semaphore::create(0);
    s4u::CommPtr transfer;
    SimGridPath path;
    Duration wait;
    Bytes left;
    std::uint32_t tag = 0;
  };

  /// SimGrid loads a link in whole crossings. A link that every flow loads by the same fraction is
  /// that much wider instead.
  void extend(SimGridPath& path, const LinkShare& share) {
    Link& link = links_[share.link];
    if (link.unit == 0) {
      link.unit = std::min(share.fraction, 1.0);
      link.link->set_bandwidth(link.rate.bytes_per_s() / link.unit);
    }
    const double crossings = std::round(share.fraction / link.unit);
    if (std::abs(crossings * link.unit / share.fraction - 1) > 1e-9) {
      throw Refusal(
          "the stock engine cannot represent fractional spraying, where flows load one link by "
          "different fractions; use --engine fast");
    }
    path.insert(path.end(), static_cast<std::size_t>(crossings), link.link->get_impl());
  }

  void add_sender() {
    const auto id = static_cast<FlowId>(senders_.size());
    senders_.emplace_back();
    senders_.back().actor = s4u::Actor::init("sender", host_)->start([this, id] { serve(id); });
    idle_.push_back(id);
  }

  // The address sanitizer does not know about SimGrid's stacks.
  [[gnu::no_sanitize_address]] void serve(FlowId id) {
    Sender& sender = senders_[id];
    s4u::Mailbox* const mailbox = s4u::Mailbox::by_name(std::to_string(id));
    for (sender.work->acquire(); !dismissed_; sender.work->acquire()) {
      // SimGrid would stretch a wait that is only a rounding error to its own precision.
      if (!is_due(now() + sender.wait)) s4u::this_actor::sleep_for(sender.wait.seconds());
      if (!sender.path.empty()) transfer(sender, *mailbox);
      sender.left = Bytes();
      drained_.push_back(id);
    }
  }

  [[gnu::no_sanitize_address]] void transfer(Sender& sender, s4u::Mailbox& mailbox) {
    Sender* received = nullptr;
    const s4u::CommPtr receive = mailbox.get_async<Sender>(&received);
    const s4u::CommPtr send = mailbox.put_init(&sender, 0);
    set_exact_size(*send, sender.left);
    zone_->starting.push_back(&sender.path);
    send->start();
    sender.transfer = send;
    send->wait();  // Both ends are one transfer
    sender.transfer = nullptr;
  }

  /// SimGrid's clock may be far from zero, and then rounds more coarsely than our dates do.
  [[nodiscard]] bool is_due(Duration date) const {
    return date <= now() * same_date + Duration(epoch_ * 1e-15);
  }

  std::optional<Duration> time_to_next_event() override {
    if (!stopped_ && !drained_.empty()) return Duration();
    if (!stopped_ && !timers_.empty()) {
      const Duration date = timers_.begin()->first;
      return is_due(date) ? Duration() : date - now();
    }
    if (stopped_ || s4u::Engine::get_instance()->get_actor_count() == idle_.size()) {
      dismiss_idle_senders();
    }
    return std::nullopt;
  }

  /// Waits for a turn in which no time passes: by then each sender of this instant has reported.
  void advance(Duration passed) override {
    if (stopped_ || passed > Duration()) return;
    std::map<std::uint64_t, Action> due;
    while (!timers_.empty() && is_due(timers_.begin()->first)) {
      last_timer_ = std::max(last_timer_, timers_.begin()->first);
      due.insert(std::move(timers_.extract(timers_.begin()).mapped()));
    }
    std::vector<std::uint32_t> tags;
    for (const FlowId id : std::exchange(drained_, {})) {
      idle_.push_back(id);
      tags.push_back(senders_[id].tag);
    }
    listener_->drained(tags);
    for (const auto& [serial, action] : due) action();
  }

  /// SimGrid takes actors that wait for ever as a deadlock.
  void dismiss_idle_senders() {
    dismissed_ = true;
    for (const FlowId id : std::exchange(idle_, {})) senders_[id].work->release();
  }

  ComputedZone* zone_ = nullptr;
  s4u::Host* host_ = nullptr;
  std::vector<Link> links_;
  std::deque<Sender> senders_;
  std::vector<FlowId> idle_;
  std::vector<FlowId> drained_;
  std::multimap<Duration, std::pair<std::uint64_t, Action>> timers_;  ///< With serial numbers
  std::uint64_t timers_set_ = 0;
  Duration last_timer_;  ///< SimGrid's clock may stop a rounding error short of it
  double epoch_ = s4u::Engine::get_clock();  ///< In seconds
  bool stopped_ = false;
  bool dismissed_ = false;
};

Outcome run_stock(const Simulation& simulation, double expected_messages) {
  MessageRouter paths(simulation);
  const std::vector<Bandwidth> rates = paths.rates();
  // After an error its actors are still alive, so the process's end does the cleaning up.
  FlowModel& flows = *new StockModel(rates);
  TrafficCounters counters(simulation, rates);
  MessageLayer transport(simulation, paths, flows, counters, expected_messages);
  Shortcuts none;
  Outcome outcome = WorkloadRun(simulation, transport).run(none);
  outcome.unsteady = transport.is_unsteady();
  counters.close(outcome);
  return outcome;
}

}  // namespace

const Engine Engine::stock = {.name = "stock",
                              .run = run_stock,
                              .memory = {1'200, 20'000, 150},  // A flow has an actor's stack
                              .needs_own_process = true};

}  // namespace fabricsim
