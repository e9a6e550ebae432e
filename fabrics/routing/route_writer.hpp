#pragma once

#include <algorithm>
#include <cstdint>

#include "fabrics/router.hpp"

namespace fabricsim {

/// Fills a Route link by link, flow by flow and leg by leg.
class RouteWriter {
 public:
  explicit RouteWriter(Route& route) : route_(route) { restart(); }

  void restart() {
    route_.flows.clear();
    route_.links.clear();
    route_.hops = leg_ = leg_start_ = leg_hops_ = 0;
    open_flow();
  }

  void add(LinkId link, Duration latency, double fraction = 1) {
    load(link, fraction);
    wait(latency);
  }
  void load(LinkId link, double fraction) { append(route_.links) = {link, fraction}; }
  void wait(Duration latency, std::uint32_t hops = 1) {
    latency_ += latency;
    flow_hops_ += hops;
  }

  /// The flows of a leg share the message in proportion to their weights.
  void end_flow(double weight = 1) {
    append(route_.flows) = {flow_start_, links() - flow_start_, leg_, weight, latency_};
    leg_hops_ = std::max(leg_hops_, flow_hops_);
    open_flow();
  }
  void drop_flow() {
    route_.links.resize(flow_start_);
    open_flow();
  }

  [[nodiscard]] bool leg_empty() const { return route_.flows.size() == leg_start_; }

  /// If `fused`, the leg's flows become one that loads each link by a fraction.
  void end_leg(bool fused = false) {
    double total = 0;
    for (const Route::Flow& flow : leg_flows()) total += flow.share;
    if (fused && leg_flows().size() > 1) {
      fuse_flows(total);
    } else if (total != 1) {
      for (Route::Flow& flow : leg_flows()) flow.share /= total;
    }
    route_.hops += leg_hops_;
    leg_hops_ = 0;
    leg_start_ = static_cast<std::uint32_t>(route_.flows.size());
    ++leg_;
  }

  /// Ends a leg of one flow.
  void end_single_flow() {
    end_flow();
    end_leg();
  }

 private:
  /// Writing an item in place is much quicker than copying one that has only just been written.
  template <class Item>
  static Item& append(std::vector<Item>& items) {
    return items.emplace_back();
  }

  [[nodiscard]] std::uint32_t links() const {
    return static_cast<std::uint32_t>(route_.links.size());
  }
  void open_flow() {
    flow_start_ = links();
    flow_hops_ = 0;
    latency_ = Duration();
  }
  [[nodiscard]] std::span<Route::Flow> leg_flows() const {
    return std::span(route_.flows).subspan(leg_start_);
  }
  /// `total` is the sum of their weights.
  void fuse_flows(double total);

  Route& route_;
  std::uint32_t leg_ = 0;
  std::uint32_t leg_start_ = 0;  ///< Index of its first flow
  std::uint32_t leg_hops_ = 0;
  std::uint32_t flow_start_ = 0;  ///< Index of its first link
  std::uint32_t flow_hops_ = 0;
  Duration latency_;
};

}  // namespace fabricsim
