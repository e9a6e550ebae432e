#include "sim/messages/traffic_counters.hpp"

#include <algorithm>
#include <utility>

namespace fabricsim {

TrafficCounters::TrafficCounters(const Simulation& simulation, std::span<const Bandwidth> rates)
    : link_bytes_(simulation.fabric.link_count()),
      best_rates_(rates.begin(), rates.end()),
      tiers_(link_bytes_.size()),
      unseen_(simulation.fabric.tier_names().size()) {
  for (LinkId link = 0; link < tiers_.size(); ++link) {
    tiers_[link] = static_cast<std::uint8_t>(simulation.fabric.tier_of(link));
  }
  const std::vector<Bytes> by_rank(simulation.placement.size());
  accounts_.assign(simulation.workload.account_names.size(), {unseen_, by_rank, by_rank});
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
    post(link_bytes_[link], copies * fraction * size);
    if (accounts_.size() > 1) tier_bytes[tiers_[link]] += copies * fraction * size;
    if (copies > 1) unseen_[tiers_[link]] += (copies - 1) * fraction * size;
  }
}

void TrafficCounters::book_unseen(std::uint32_t account, LinkId link, Bytes size) {
  link_bytes_[link] += size;
  if (accounts_.size() > 1) accounts_[account].tier_bytes[tiers_[link]] += size;
  unseen_[tiers_[link]] += size;
}

void TrafficCounters::book_rank(std::uint32_t account, JobRank rank, Bytes sent, Bytes received) {
  if (sent > Bytes()) post(accounts_[account].sent[rank], sent);
  if (received > Bytes()) post(accounts_[account].received[rank], received);
}

void TrafficCounters::note_rate(LinkId link, Bandwidth rate) {
  best_rates_[link] = std::max(best_rates_[link], rate);
}

void TrafficCounters::share_out(std::span<const Bytes> weights) {
  add_postings();
  std::vector<Bytes> booked(unseen_.size());
  std::vector<Bytes> weighed(unseen_.size());
  for (LinkId link = 0; link < weights.size(); ++link) {
    if (weights[link] > Bytes()) booked[tiers_[link]] += link_bytes_[link];
    weighed[tiers_[link]] += weights[link];
  }
  for (LinkId link = 0; link < weights.size(); ++link) {
    if (weights[link] == Bytes()) continue;
    const Bytes share = booked[tiers_[link]] * (weights[link] / weighed[tiers_[link]]);
    link_bytes_[link] = share < Bytes(1e-3) ? Bytes() : share;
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
  outcome.link_busy.resize(link_bytes_.size());
  for (LinkId link = 0; link < link_bytes_.size(); ++link) {
    if (link_bytes_[link] <= Bytes()) continue;
    if (accounts_.size() == 1) accounts_[0].tier_bytes[tiers_[link]] += link_bytes_[link];
    outcome.link_busy[link] = link_bytes_[link] / best_rates_[link];
    const Duration busy = outcome.link_busy[link];
    if (!outcome.bottleneck || busy > outcome.lower_bound * clearly_more ||
        (busy * clearly_more > outcome.lower_bound && tiers_[link] < tiers_[*outcome.bottleneck])) {
      outcome.lower_bound = busy;
      outcome.bottleneck = link;
    }
  }
  if (outcome.lower_bound <= outcome.time * clearly_more) {
    outcome.lower_bound = std::min(outcome.lower_bound, outcome.time);
  }
  outcome.link_bytes.assign(link_bytes_.begin(), link_bytes_.end());
  outcome.accounts = std::move(accounts_);
}

}  // namespace fabricsim
