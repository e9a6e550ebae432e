#include "sim/engines/fair_share.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace fabricsim {
namespace {

/// Levels this close differ only by rounding. Treating them as one keeps symmetric flows in step.
constexpr double same_level = 1 + 1e-9;

/// Grids of powers of two nest, so flows on different grids still meet.
double power_of_two_below(double value) {
  constexpr std::uint64_t exponent_bits = 0x7ff0'0000'0000'0000;
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & exponent_bits);
}

}  // namespace

FairShare::FairShare(LinkRates rates)
    : first_rates_(std::move(rates)), links_(first_rates_.count), hops_(1) {}

std::uint32_t FairShare::allocate_hops(std::uint32_t count) {
  if (count >= spare_hops_.size()) spare_hops_.resize(count + 1);
  std::vector<std::uint32_t>& spare = spare_hops_[count];
  if (spare.empty()) {
    const auto first = static_cast<std::uint32_t>(hops_.size());
    make_room(hops_, count);
    hops_.resize(hops_.size() + count);
    return first;
  }
  const std::uint32_t first = spare.back();
  spare.pop_back();
  return first;
}

FlowId FairShare::add(std::uint32_t tag, double now, double size,
                      std::span<const LinkShare> links) {
  Flow flow{.left_or_end = size, .added = now, .tag = tag};
  if (size > 0 && !links.empty()) {
    flow.hop_count = static_cast<std::uint32_t>(links.size());
    flow.first_hop = allocate_hops(flow.hop_count);
    std::ranges::transform(links, hops_of(flow).begin(), [](const LinkShare& share) {
      return Hop{share.link, 0, share.fraction};
    });
    if (links.size() <= flow.plain_path.size() &&
        std::ranges::all_of(links, [](const LinkShare& share) { return share.fraction == 1; })) {
      std::ranges::transform(links, flow.plain_path.begin(), &LinkShare::link);
    }
  }
  for (const LinkShare& share : links) prefetch(touch(share.link));
  const FlowId id = flows_.add(Flow(flow));
  summaries_.resize(flows_.extent());
  summaries_[id].holder = flow.hop_count > 0 ? waiting : empty;
  return id;
}

/// Visits flows in order, fetching the records, hops and links of those further on.
template <class Visit>
void FairShare::for_each_fetched(std::span<const FlowId> flows, Visit&& visit) {
  constexpr std::size_t lead = 4;
  for (std::size_t front = 0; front < flows.size() + 3 * lead; ++front) {
    // Before a stage has begun its index wraps around, and so is out of range too.
    if (front < flows.size()) prefetch(flows_[flows[front]]);
    if (const std::size_t index = front - lead; index < flows.size()) {
      prefetch(summaries_[flows[index]]);
      const std::span<const Hop> hops = hops_of(flows_[flows[index]]);
      for (std::size_t hop = 0; hop < hops.size(); hop += 3) prefetch(hops[hop]);
    }
    if (const std::size_t index = front - 2 * lead; index < flows.size()) {
      for_each_share(flows_[flows[index]], [&](LinkId link, double) { prefetch(links_[link]); });
    }
    if (const std::size_t index = front - 3 * lead; index < flows.size()) visit(index);
  }
}

template <class Visit>
void FairShare::for_each_share(const Flow& flow, Visit&& visit) {
  if (flow.plain_path[0] == not_plain) {
    for (const Hop& hop : hops_of(flow)) visit(hop.link, hop.fraction);
  } else {
    for (const LinkId link : std::span(flow.plain_path).first(flow.hop_count)) visit(link, 1.0);
  }
}

// Each record names the next, so the nearer the event, the further along the chain we fetch.

void FairShare::expect_start(FlowId id, std::size_t events) {
  prefetch(flows_[id]);
  prefetch(summaries_[id]);
  if (events > 24) return;
  const Flow& flow = flows_[id];
  if (flow.plain_path[0] == not_plain) return;
  prefetch(hops_[flow.first_hop]);
  prefetch(hops_[flow.first_hop + flow.hop_count - 1]);
  for_each_share(flow, [&](LinkId link, double) { prefetch(links_[link]); });
}

void FairShare::expect_deadline(LinkId id, std::size_t events) {
  prefetch(links_[id]);
  if (events > 40 || links_[id].crossings.size() > 2) return;
  for (const Crossing& crossing : links_[id].crossings) expect_start(crossing.flow, 2 * events);
}

/// The flows on `link` that `holder` holds. Valid until the next call.
std::span<const FlowId> FairShare::flows_of(LinkId link, LinkId holder) {
  found_.clear();
  constexpr std::size_t lead = 16;
  const auto& crossings = links_[link].crossings;
  for (std::size_t index = 0; index < crossings.size(); ++index) {
    if (index + lead < crossings.size()) prefetch(summaries_[crossings[index + lead].flow].holder);
    const FlowId flow = crossings[index].flow;
    if (summaries_[flow].holder != holder) continue;
    found_.push_back(flow);
    prefetch(flows_[flow]);
  }
  return found_;
}

/// Notes the rounding error of a held flow that stops now and not at its true end.
void FairShare::note_overrun(const Flow& flow, double now) {
  const double bytes = (now - flow.left_or_end) * flow.rate;
  for_each_share(flow, [&](LinkId link, double fraction) {
    error_.add(link, fraction * bytes / links_[link].rate, now);
  });
}

void FairShare::start(std::span<const FlowId> flows) {
  draining_ += flows.size();
  for_each_fetched(flows, [&](std::size_t index) {
    const FlowId id = flows[index];
    const Flow& flow = flows_[id];
    summaries_[id].holder = unheld;
    for (std::uint32_t hop = flow.first_hop; hop < flow.first_hop + flow.hop_count; ++hop) {
      auto& crossings = links_[hops_[hop].link].crossings;
      hops_[hop].place = static_cast<std::uint32_t>(crossings.size());
      crossings.push_back({id, hop});
    }
    started_.push_back(id);
  });
}

double FairShare::remove(FlowId id, double now) {
  Flow& flow = flows_[id];
  const LinkId holder = std::exchange(summaries_[id].holder, removed);
  if (holder == waiting || holder == empty) return flow.left_or_end;
  if (holder == unheld) std::erase(started_, id);
  --draining_;

  for (const Hop& hop : hops_of(flow)) {
    Link& link = links_[hop.link];
    const Crossing moved = link.crossings.back();
    link.crossings[hop.place] = moved;
    hops_[moved.hop].place = hop.place;
    link.crossings.pop_back();
    link.load = link.crossings.empty() ? 0 : link.load - hop.fraction * flow.rate;
    if (std::exchange(link.epoch, 0) != 0 && !link.crossings.empty()) {
      letting_go_.push_back(hop.link);
    }
  }
  return holder == unheld ? flow.left_or_end : std::max(0.0, flow.left_or_end - now) * flow.rate;
}

void FairShare::release(FlowId id) {
  const Flow& flow = flows_[id];
  if (flow.hop_count > 0) spare_hops_[flow.hop_count].push_back(flow.first_hop);
  flows_.release(id);
}

void FairShare::retire(std::span<std::uint32_t> flows, double now) {
  for_each_fetched(flows, [&](std::size_t index) {
    if (index + 2 < flows.size()) {
      for (const Hop& hop : hops_of(flows_[flows[index + 2]])) {
        const auto& crossings = links_[hop.link].crossings;
        prefetch(crossings[hop.place]);
        prefetch(crossings.back());
      }
    }
    const FlowId id = flows[index];
    flows[index] = flows_[id].tag;
    if (rounds_) note_overrun(flows_[id], now);
    remove(id, now);
    release(id);
  });
}

void FairShare::collect_drained(std::span<const Deadline> deadlines, double date,
                                std::vector<FlowId>& drained) const {
  constexpr std::size_t lead = 8;
  const auto rough_date = static_cast<float>(date);
  const auto first = static_cast<std::ptrdiff_t>(drained.size());
  for (std::size_t index = 0; index < deadlines.size(); ++index) {
    if (index + lead < deadlines.size()) prefetch(links_[deadlines[index + lead].link]);
    const LinkId link = deadlines[index].link;
    if (links_[link].epoch != deadlines[index].epoch) continue;
    for (const Crossing& crossing : links_[link].crossings) {
      const FlowSummary summary = summaries_[crossing.flow];
      if (summary.holder == link && summary.earliest <= rough_date)
        drained.push_back(crossing.flow);
    }
  }
  drained.erase(std::remove_if(drained.begin() + first, drained.end(),
                               [&](FlowId flow) { return earliest_date(flows_[flow]) > date; }),
                drained.end());
}

void FairShare::add_solve_state(LinkId id) {
  Link& link = links_[id];
  link.state = static_cast<std::uint32_t>(solve_states_.size());
  solve_states_.push_back({.room = link.rate - link.load,
                           .link = id,
                           .inherited = static_cast<std::uint32_t>(link.crossings.size())});
  // A rate on this link may change, and with it the rate of the flows that it holds.
  if (std::exchange(link.epoch, 0) != 0) letting_go_.push_back(id);
}

void FairShare::set_free(FlowId id, double now) {
  Flow& flow = flows_[id];
  if (std::exchange(summaries_[id].holder, unheld) != unheld) {
    if (now > flow.left_or_end && rounds_) note_overrun(flow, now);
    flow.left_or_end = std::max(0.0, flow.left_or_end - now) * flow.rate;
  }
  for_each_share(flow, [&, rate = flow.rate](LinkId link, double fraction) {
    if (links_[link].state == no_solve_state) add_solve_state(link);
    const std::uint32_t index = links_[link].state;
    LinkSolveState& state = solve_states_[index];
    state.room += fraction * rate;
    state.weight += fraction;
    ++state.free;
    --state.inherited;
    if (!std::exchange(state.to_queue, true)) to_queue_.push_back(index);
  });
  ++free_flows_;
}

void FairShare::free_all_flows(double now) {
  for (FlowId flow = 0; flow < summaries_.size(); ++flow) {
    const FlowId later = std::min(flow + 16, flows_.extent() - 1);
    if (summaries_[later].holder < links_.size()) prefetch(flows_[later]);
    if (summaries_[flow].holder < links_.size()) set_free(flow, now);
  }
  letting_go_.clear();
}

void FairShare::free_held_flows(double now, bool at_start) {
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as we go
  for (std::size_t next = 0; next < letting_go_.size(); ++next) {
    // When a change spreads this far, reading every flow in order is quicker than following it.
    if (at_start && free_flows_ > summaries_.size() / 16 + 1000) {
      free_all_flows(now);
      break;
    }
    const LinkId link = letting_go_[next];
    for (const FlowId flow : flows_of(link, link)) set_free(flow, now);
  }
  letting_go_.clear();
  for (const std::uint32_t index : to_queue_) {
    LinkSolveState& state = solve_states_[index];
    state.to_queue = false;
    levels_.push(state.room / state.weight, index);
  }
  to_queue_.clear();
}

bool FairShare::free_faster_flows(LinkId link, double level, double now) {
  const std::size_t free_before = free_flows_;
  for (const Crossing& crossing : links_[link].crossings) {
    if (summaries_[crossing.flow].holder != unheld &&
        flows_[crossing.flow].rate > level * same_level) {
      set_free(crossing.flow, now);
    }
  }
  free_held_flows(now, /*at_start=*/false);
  return free_flows_ != free_before;
}

double FairShare::due_date(const Flow& flow, double now) const {
  const double date = earliest_date(flow);
  if (!rounds_) return date;
  const double grid = flow.grid > 0 ? flow.grid : power_of_two_below(slack_ * (date - flow.added));
  return grid > 0 ? std::max(std::ceil(date / grid), std::floor(now / grid) + 1) * grid : date;
}

void FairShare::give_rate(FlowId id, LinkId holder, double rate, double now) {
  Flow& flow = flows_[id];
  flow.rate = rate;
  flow.left_or_end = now + flow.left_or_end / rate;
  summaries_[id] = {holder, static_cast<float>(earliest_date(flow))};
  ++rate_updates_;
}

void FairShare::hold(LinkId id, double level, double now) {
  Link& link = links_[id];
  double& first_due = solve_states_[link.state].first_due;
  const std::span<const FlowId> flows = flows_of(id, unheld);
  for (const FlowId flow_id : flows) {
    give_rate(flow_id, id, level, now);
    const Flow& flow = flows_[flow_id];
    if (earliest_date(flow) < first_due) first_due = std::min(first_due, due_date(flow, now));
    for_each_share(flow, [&](LinkId crossed, double fraction) {
      LinkSolveState& state = solve_states_[links_[crossed].state];
      state.room -= fraction * level;
      state.weight -= fraction;
      --state.free;
    });
  }
  free_flows_ -= flows.size();
  set_deadline(id, first_due);
}

void FairShare::set_deadline(LinkId link, double date) {
  if (++last_epoch_ == 0) ++last_epoch_;
  links_[link].epoch = last_epoch_;
  deadlines_.push_back({date, link, last_epoch_});
}

/// A flow with its links to itself needs no water-filling, and short messages mostly have them.
bool FairShare::hold_if_alone(FlowId id, double now) {
  const Flow& flow = flows_[id];
  bool alone = true;
  double rate = std::numeric_limits<double>::infinity();
  LinkId slowest = 0;
  for_each_share(flow, [&](LinkId link, double fraction) {
    alone = alone && links_[link].crossings.size() == 1;
    if (links_[link].rate < rate * fraction) {
      rate = links_[link].rate / fraction;
      slowest = link;
    }
  });
  if (!alone) return false;
  for_each_share(flow, [&](LinkId link, double fraction) { links_[link].load = fraction * rate; });
  give_rate(id, slowest, rate, now);
  set_deadline(slowest, due_date(flow, now));
  return true;
}

std::span<const FairShare::Deadline> FairShare::solve(double now) {
  deadlines_.clear();
  error_.note_state(draining_ > 0, now);
  // The last flows set the time, and with few of them left a finer grid costs little.
  crowd_ = std::max(crowd_, flows_.in_use());
  if (rounds_ && flows_.in_use() < crowd_ / 8) {
    crowd_ = flows_.in_use();
    rescale_grids(0.5);
  }
  for_each_fetched(started_, [&](std::size_t index) {
    if (!hold_if_alone(started_[index], now)) set_free(started_[index], now);
  });
  started_.clear();
  free_held_flows(now, /*at_start=*/true);

  double level = 0;
  while (free_flows_ > 0) {
    const auto [queued_level, index] = levels_.pop();
    const LinkSolveState state = solve_states_[index];
    if (state.free == 0) continue;
    const double own_level = state.room / state.weight;
    if (own_level > queued_level * same_level) {
      levels_.push(own_level, index);
      continue;
    }
    if (queued_level > level * same_level) level = queued_level;
    if (state.inherited > 0 && free_faster_flows(state.link, level, now)) continue;
    hold(state.link, level, now);
  }

  levels_.reset();
  for (const LinkSolveState& state : solve_states_) {
    Link& link = links_[state.link];
    link.load = link.rate - state.room;
    link.state = no_solve_state;
  }
  solve_states_.clear();
  return deadlines_;
}

void FairShare::round_deadlines(double slack) {
  rounds_ = true;
  slack_ = slack;
  rescale_grids(1);
}

void FairShare::rescale_grids(float factor) {
  for (FlowId flow = 0; flow < summaries_.size(); ++flow) {
    const LinkId holder = summaries_[flow].holder;
    if (holder >= links_.size()) continue;
    flows_[flow].grid *= factor;
    // The next solve sets its deadline anew.
    if (std::exchange(links_[holder].epoch, 0) != 0) letting_go_.push_back(holder);
  }
}

double FairShare::share_grid(std::span<const FlowId> flows, double share,
                             std::span<const LinkId> changing) {
  // No solve is under way, so solve states are free to add up each link's bytes.
  for (const FlowId id : flows) {
    for (const Hop& hop : hops_of(flows_[id])) {
      std::uint32_t& index = links_[hop.link].state;
      if (index == no_solve_state) {
        index = static_cast<std::uint32_t>(solve_states_.size());
        solve_states_.push_back({.link = hop.link});
      }
      solve_states_[index].weight += hop.fraction * flows_[id].left_or_end;
    }
  }
  double horizon = 0;
  for (const LinkSolveState& state : solve_states_) {
    if (!std::ranges::binary_search(changing, state.link)) {
      horizon = std::max(horizon, state.weight / links_[state.link].rate);
    }
    links_[state.link].state = no_solve_state;
  }
  solve_states_.clear();
  const auto grid = static_cast<float>(power_of_two_below(share * horizon));
  for (const FlowId id : flows) flows_[id].grid = grid;
  return horizon;
}

void FairShare::expect_busy_for(double seconds, double now) {
  if (draining_ > 0) return;
  error_.note_state(false, now);
  error_.expect_at_least(seconds);
}

}  // namespace fabricsim
