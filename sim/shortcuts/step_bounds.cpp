#include "sim/shortcuts/step_bounds.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <utility>

#include "core/random.hpp"
#include "sim/analysis/schedule_walk.hpp"

namespace fabricsim {
namespace {

/// The flows of a step that differ only in their paths.
class LikeFlows {
 public:
  struct Key {
    Duration wait;
    Bytes payload;
    double efficiency = 1;

    auto operator<=>(const Key&) const = default;
  };

  LikeFlows(const Key& key, std::size_t links) : key_(key), links_(links) {}

  [[nodiscard]] const Key& key() const { return key_; }
  [[nodiscard]] Duration wait() const { return key_.wait; }
  /// On the wire.
  [[nodiscard]] Bytes size() const { return key_.payload / key_.efficiency; }
  [[nodiscard]] Bytes memory() const {
    return Bytes(sizeof(LinkShare)) * static_cast<double>(listed_.capacity()) +
           Bytes(sizeof(double)) * static_cast<double>(weights_.size());
  }

  void add(std::span<const LinkShare> path) {
    if (weights_.empty()) return list(path);
    for (const auto [link, fraction] : path) weights_[link] += fraction;
  }

  /// Calls `visit(link, weight)`, perhaps several times for a link. A whole flow weighs 1.
  template <class Visit>
  void for_each_link(Visit visit) const {
    for (const auto [link, fraction] : listed_) visit(link, fraction);
    for (LinkId link = 0; link < weights_.size(); ++link) {
      if (weights_[link] > 0) visit(link, weights_[link]);
    }
  }

 private:
  void list(std::span<const LinkShare> path) {
    listed_.insert(listed_.end(), path.begin(), path.end());
    if (listed_.size() * sizeof(LinkShare) < links_ * sizeof(double)) return;
    weights_.resize(links_);
    add(std::exchange(listed_, {}));
  }

  Key key_;
  std::size_t links_;
  std::vector<LinkShare> listed_;  ///< While that takes less room than `weights_`
  std::vector<double> weights_;    ///< By LinkId
};

class StepProof final : private AllPairsVisitor {
 public:
  StepProof(const Simulation& simulation, const BoundOp& op, MessageRouter& paths,
            const std::function<void(double)>& routed)
      : model_(simulation.model),
        op_(op),
        paths_(paths),
        routed_(routed),
        adaptive_(paths.router().adaptive()),
        bounds_{.link_bytes = std::vector<Bytes>(simulation.fabric.link_count()),
                .sent = std::vector<Bytes>(op.members.size()),
                .received = std::vector<Bytes>(op.members.size())} {}

  // These return false if the step is not of a kind that can be bracketed.

  /// The quick way, for a step in which all ranks send one size to each other.
  bool add_all_pairs(const StepRange& step) {
    const std::vector<GpuId> gpus = paths_.gpus_of(op_);
    for (std::uint32_t lane = 0; lane < op_.schedule().lane_count(); ++lane) {
      const std::optional<Message> message = uniform_message(op_.schedule(), step, lane);
      if (!message) return false;
      uniform_size_ = message->size;
      if (!paths_.router().route_all_pairs(gpus, lane, *this)) return false;
      for (Bytes& sent : bounds_.sent) sent += static_cast<double>(gpus.size() - 1) * message->size;
    }
    bounds_.received = bounds_.sent;
    return true;
  }

  bool add_each_message(const StepRange& step) {
    std::vector<Message> messages;
    for (std::uint32_t lane = 0; lane < op_.schedule().lane_count(); ++lane) {
      for (Rank from = 0; from < op_.members.size() && step.steps_of(lane) > 0; ++from) {
        messages.clear();
        op_.schedule().sends(lane, step.first_step, from, messages);
        if (model_.sync == Sync::receipt && shares_a_connection(messages)) return false;
        for (const Message& message : messages) {
          if (!add(message, {lane, step.first_step, from}) || !go_on_after(message.fanout))
            return false;
        }
      }
    }
    return true;
  }

  StepBounds conclude() {
    std::vector<const LikeFlows*> kinds;
    for (const auto& [key, kind] : kinds_) kinds.push_back(&kind);
    rates_ = paths_.rates();
    const Duration least = std::max(op_.pattern->least_time, earliest_end(kinds));
    bounds_.time = {least, std::max(least, latest_end(kinds))};
    return std::move(bounds_);
  }

 private:
  static bool shares_a_connection(std::vector<Message> messages) {
    std::ranges::sort(messages, {}, &Message::to);
    const auto overlap = [](const Message& a, const Message& b) { return a.to + a.fanout > b.to; };
    return std::ranges::adjacent_find(messages, overlap) != messages.end();
  }

  /// Now and then, reports progress and gives up if the kinds take too much room.
  bool go_on_after(double messages) {
    constexpr double messages_between_reports = 1e5;
    constexpr std::size_t most_kinds = 20'000;
    unreported_ += messages;
    if (unreported_ < messages_between_reports) return true;
    if (routed_) routed_(unreported_);
    unreported_ = 0;
    Bytes memory;
    for (const auto& [key, kind] : kinds_) memory += kind.memory();
    return kinds_.size() <= most_kinds && memory <= most_step_proof_memory;
  }

  bool after_sources(std::size_t count) override {
    return go_on_after(static_cast<double>(count * op_.members.size()));
  }

  void add(const FlowBundle& bundle) override {
    const MessageCost cost = paths_.cost(op_, bundle.in_node);
    kind_of({cost.wait + bundle.latency, bundle.share * uniform_size_, cost.efficiency})
        .add(bundle.links);
  }

  bool add(const Message& sent, MessageId id) {
    if (sent.reduces && model_.reduce_rate) return false;
    UnicastMessage message = unicast_of(sent, id, sent.to);
    for (; message.to < sent.to + sent.fanout; ++message.to) {
      if (message.to == message.from) continue;
      const Route* const route = paths_.route(op_, message);
      if (route == nullptr || route->flows.back().leg > 0) return false;
      const MessageCost cost = paths_.cost(op_, message);
      for (const Route::Flow& flow : route->flows) {
        kind_of({cost.wait + flow.latency, flow.share * message.size, cost.efficiency})
            .add(route->links_of(flow));
      }
      if (adaptive_) paths_.count_flows(route->links, +1);
      bounds_.sent[message.from] += message.size;
      bounds_.received[message.to] += message.size;
    }
    return true;
  }

  LikeFlows& kind_of(const LikeFlows::Key& key) {
    const std::uint64_t hash = mix(std::bit_cast<std::uint64_t>(key.wait.seconds()),
                                   std::bit_cast<std::uint64_t>(key.payload.count()) >> 20);
    LikeFlows*& recent = recent_[hash % recent_.size()];
    if (recent == nullptr || recent->key() != key)
      recent = &kinds_.try_emplace(key, key, bounds_.link_bytes.size()).first->second;
    return *recent;
  }

  /// Also adds up the payload.
  Duration earliest_end(std::vector<const LikeFlows*> kinds) {
    std::ranges::stable_sort(kinds, std::greater(), &LikeFlows::wait);
    std::vector<Bytes> later(rates_.size());  // On the wire, of flows that wait at least this long
    Duration end;
    for (const LikeFlows* kind : kinds) {
      Duration busiest;
      kind->for_each_link([&, size = kind->size()](LinkId link, double weight) {
        bounds_.link_bytes[link] += weight * kind->key().payload;
        busiest = std::max(busiest, (later[link] += weight * size) / rates_[link]);
      });
      end = std::max(end, kind->wait() + busiest);
    }
    return end;
  }

  [[nodiscard]] Duration latest_end(std::vector<const LikeFlows*> kinds) const {
    std::ranges::stable_sort(kinds, std::greater(), &LikeFlows::size);
    std::vector<double> weights(rates_.size());
    std::vector<double> fullest;  // By kind: the most weight per rate, of it and all larger kinds
    Duration all_started;
    for (const LikeFlows* kind : kinds) {
      double most = fullest.empty() ? 0 : fullest.back();
      kind->for_each_link([&](LinkId link, double weight) {
        most = std::max(most, (weights[link] += weight) / rates_[link].bytes_per_s());
      });
      fullest.push_back(most);
      all_started = std::max(all_started, kind->wait());
    }

    Duration end;
    Duration slowest_has_sent = all_started;
    Bytes sent;
    for (std::size_t index = kinds.size(); index-- > 0;) {
      const LikeFlows& kind = *kinds[index];
      slowest_has_sent += Duration((kind.size() - sent).count() * fullest[index]);
      sent = kind.size();
      Duration on_own_path;
      kind.for_each_link([&](LinkId link, double /*weight*/) {
        on_own_path = std::max(on_own_path, weights[link] * sent / rates_[link]);
      });
      end = std::max(end, std::min(slowest_has_sent, kind.wait() + on_own_path));
    }
    return end;
  }

  const TimingOptions& model_;
  const BoundOp& op_;
  MessageRouter& paths_;
  const std::function<void(double)>& routed_;
  double unreported_ = 0;  ///< Messages
  Bytes uniform_size_;
  bool adaptive_;
  StepBounds bounds_;
  std::map<LikeFlows::Key, LikeFlows> kinds_;
  std::array<LikeFlows*, 4096> recent_{};  ///< By hash
  std::vector<Bandwidth> rates_;
};

}  // namespace

void StepBounds::book(const BoundOp& op, TrafficCounters& counters) const {
  for (Rank rank = 0; rank < sent.size(); ++rank) {
    counters.book_rank(op.account, op.members[rank], sent[rank], received[rank]);
  }
  for (LinkId link = 0; link < link_bytes.size(); ++link) {
    if (link_bytes[link] > Bytes()) counters.book_unseen(op.account, link, link_bytes[link]);
  }
}

std::optional<StepBounds> bound_step(const Simulation& simulation, const BoundOp& op,
                                     const StepRange& step, MessageRouter& paths,
                                     const std::function<void(double)>& routed) {
  if (StepProof proof(simulation, op, paths, routed); proof.add_all_pairs(step))
    return proof.conclude();
  StepProof proof(simulation, op, paths, routed);
  const bool complete = proof.add_each_message(step);
  paths.forget_flows();
  return complete ? std::optional(proof.conclude()) : std::nullopt;
}

}  // namespace fabricsim
