#include "sim/messages/traffic_counters.hpp"

#include <algorithm>
#include <utility>

#include "sim/analysis/schedule_walk.hpp"

namespace fabricsim {

TrafficCounters::TrafficCounters(const Simulation& simulation, LinkRates rates)
    : fabric_(simulation.fabric),
      first_rates_(std::move(rates)),
      link_bytes_(fabric_.link_count()),
      tiers_(fabric_.link_count()),
      unseen_(fabric_.tier_names().size()) {
  const std::vector<Bytes> by_rank(simulation.placement.size());
  accounts_.assign(simulation.workload.account_names.size(), {unseen_, by_rank, by_rank});
}

std::uint8_t TrafficCounters::tier_of(LinkId link) {
  return tiers_.touch(
      link, [&](std::size_t each) { return static_cast<std::uint8_t>(fabric_.tier_of(each)); });
}

void TrafficCounters::post(Bytes& total, Bytes size) {
  constexpr std::size_t batch = 512;
  postings_.push_back({&total, size});
  if (postings_.size() == batch) add_postings();
}

void TrafficCounters::add_postings() {
  for (const Posting& posting : postings_) prefetch(*posting.total);
  for (const Posting& posting : postings_) *posting.total += posting.size;
  postings_.clear();
}

void TrafficCounters::book_flow(std::uint32_t account, std::span<const LinkShare> links, Bytes size,
                                double copies) {
  std::vector<Bytes>& tier_bytes = accounts_[account].tier_bytes;
  for (const auto [link, fraction] : links) {
    post(link_bytes_.touch(link), copies * fraction * size);
    if (accounts_.size() > 1) tier_bytes[tier_of(link)] += copies * fraction * size;
    if (copies > 1) unseen_[tier_of(link)] += (copies - 1) * fraction * size;
  }
}

void TrafficCounters::book_unseen(std::uint32_t account, LinkId link, Bytes size) {
  link_bytes_.touch(link) += size;
  if (accounts_.size() > 1) accounts_[account].tier_bytes[tier_of(link)] += size;
  unseen_[tier_of(link)] += size;
}

void TrafficCounters::book_skipped(const BoundOp& op, const RoutedMessage& routed, double copies) {
  const Bytes size = copies * routed.message.size;
  book_rank(op.account, op.members[routed.message.from], size, Bytes());
  book_rank(op.account, op.members[routed.message.to], Bytes(), size);
  routed.for_each_link(
      [&](LinkId link, double share) { book_unseen(op.account, link, share * size); });
}

void TrafficCounters::book_omitted(const Workload& workload, MessageRouter& paths) {
  for (const OmittedOps& ops : workload.omitted) {
    const BoundOp op{0, ops.account, &workload.patterns[ops.pattern], workload.groups[ops.group]};
    route_schedule(paths, op, [&](const RoutedMessage& routed) {
      book_skipped(op, routed, ops.count * routed.repeats());
    });
  }
}

void TrafficCounters::book_rank(std::uint32_t account, JobRank rank, Bytes sent, Bytes received) {
  if (sent > Bytes()) post(accounts_[account].sent[rank], sent);
  if (received > Bytes()) post(accounts_[account].received[rank], received);
}

void TrafficCounters::note_rate(LinkId link, Bandwidth rate) {
  best_later_rates_[link] = std::max(best_later_rates_[link], rate);
}

void TrafficCounters::share_out(std::span<const Bytes> weights) {
  add_postings();
  std::vector<Bytes> booked(unseen_.size());
  std::vector<Bytes> weighed(unseen_.size());
  for (LinkId link = 0; link < weights.size(); ++link) {
    if (weights[link] > Bytes()) booked[tier_of(link)] += link_bytes_.touch(link);
    weighed[tier_of(link)] += weights[link];
  }
  for (LinkId link = 0; link < weights.size(); ++link) {
    if (weights[link] == Bytes()) continue;
    const Bytes share = booked[tier_of(link)] * (weights[link] / weighed[tier_of(link)]);
    link_bytes_.touch(link) = share < Bytes(1e-3) ? Bytes() : share;
  }
}

std::vector<Bytes> TrafficCounters::take_unseen() {
  return std::exchange(unseen_, std::vector<Bytes>(unseen_.size()));
}

void TrafficCounters::close(Outcome& outcome) {
  // Of links that tie but for rounding, the one nearest the GPUs is named: more links higher up
  // would not help.
  constexpr double clearly_more = 1 + 1e-8;
  add_postings();
  link_bytes_.for_each_made([&](LinkId link, Bytes size) {
    if (size <= Bytes()) return;
    if (accounts_.size() == 1) accounts_[0].tier_bytes[tier_of(link)] += size;
    Bandwidth best_rate = first_rates_.of(link);
    if (const auto later = best_later_rates_.find(link); later != best_later_rates_.end())
      best_rate = std::max(best_rate, later->second);
    const Duration busy = size / best_rate;
    outcome.links.push_back({link, size, busy});
    if (!outcome.bottleneck || busy > outcome.lower_bound * clearly_more ||
        (busy * clearly_more > outcome.lower_bound &&
         tier_of(link) < tier_of(*outcome.bottleneck))) {
      outcome.lower_bound = busy;
      outcome.bottleneck = link;
    }
  });
  if (outcome.lower_bound <= outcome.time * clearly_more) {
    outcome.lower_bound = std::min(outcome.lower_bound, outcome.time);
  }
  outcome.accounts = std::move(accounts_);
}

}  // namespace fabricsim
