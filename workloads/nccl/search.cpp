#include "workloads/nccl/search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace fabricsim {
namespace {

/// The rates that the search tries for a channel, in GB/s, and what it credits a link with.
struct SearchRates {
  double scale_up_share;  ///< Of NVLink's nominal rate
  std::vector<double> one_node;
  std::vector<double> several_nodes;
};

const SearchRates& search_rates(Tuning tuning) {
  static const std::vector<SearchRates> by_tuning = {
      {20.0 / 25,
       {40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3},
       {48, 30, 28, 24, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 2.4, 1.2}},
      {20.6 / 25,
       {60, 50, 40, 30, 24, 20, 15, 12, 11, 6, 3},
       {48, 45, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2}},
      {40.1 / 50,
       {90, 80, 70, 60, 50, 45, 40, 30, 24, 20, 19, 18},
       {96, 86, 80, 48, 45.1, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2}},
  };
  return by_tuning.at(static_cast<std::size_t>(tuning));
}

class ChannelSearch {
 public:
  ChannelSearch(const Communicator& group, const Profile& profile)
      : group_(group),
        tuning_(profile.library.tuning),
        rates_(group.nodes == 1 ? search_rates(tuning_).one_node
                                : search_rates(tuning_).several_nodes),
        link_(group.wiring == NodeWiring::none ? pcie_rate
                                               : search_rates(tuning_).scale_up_share *
                                                     (profile.nominal_rate.scale_up / 1_GBps)),
        port_(profile.nominal_rate.network / 1_GBps * group.nics / group.nic_owners) {}

  /// The rate that carries most in all, looking no further than half the best so far.
  [[nodiscard]] ChannelSet rings() const {
    ChannelSet best{.count = 0};
    for (const double rate : rates_) {
      if (rate <= 0.49 * best.within_node) break;
      const double count =
          std::min({on_scale_up(rate, group_.switched_rails()), on_nics(rate), most_rings});
      if (count * rate > best.count * best.within_node) best = {count, rate, rate};
    }
    if (best.count == 0) return {1, rates_.back(), rates_.back()};
    // Fast channels are split in two, except for many of moderate rate after Ampere.
    const bool moderate = tuning_ != Tuning::ampere && best.within_node < 50 && best.count > 4;
    if (best.within_node < 25 || moderate) return best;
    return {std::min(2 * best.count, most_rings), best.within_node / 2, best.within_node / 2};
  }

  /// As many as there are rings.
  [[nodiscard]] ChannelSet trees(double count) const {
    const auto fits_node = [&](double rate) { return on_scale_up(rate, true) >= count; };
    const double between =
        fastest([&](double rate) { return fits_node(rate) && on_nics(rate) >= count; });
    return {count, raised(between, fits_node), between};
  }

  /// Each head loads every GPU's link once, and its own twice.
  [[nodiscard]] ChannelSet nvls() const {
    const double heads =
        std::min(group_.nodes == 1 ? group_.ranks_per_node : group_.nic_owners, most_nvls_heads);
    const auto fits_nic = [&](double rate) { return on_nics(rate) >= heads; };
    const double within =
        fastest([&](double rate) { return (heads + 1) * rate <= link_ && fits_nic(rate); });
    return {heads, within, raised(within, fits_nic)};
  }

 private:
  static constexpr double pcie_rate = 24;  // 4.0 x16
  static constexpr double most_rings = 32;
  static constexpr double unlimited = std::numeric_limits<double>::infinity();

  /// How many channels fit. An `open` one ends at some GPU, whose link it spares.
  [[nodiscard]] double on_scale_up(double rate, bool open) const {
    const double gpus = group_.ranks_per_node;
    if (gpus == 1) return unlimited;
    const double links = group_.wiring == NodeWiring::mesh ? gpus - 1 : 1;
    return links * std::floor(link_ / rate * (open ? gpus / (gpus - 1) : 1));
  }

  [[nodiscard]] double on_nics(double rate) const {
    return group_.nodes == 1 ? unlimited : group_.nic_owners * std::floor(port_ / rate);
  }

  template <class Fits>
  [[nodiscard]] double fastest(Fits fits) const {
    const auto found = std::ranges::find_if(rates_, fits);
    return found == rates_.end() ? rates_.back() : *found;
  }

  /// A second pass raises the rate on one side, until it is twice that on the other.
  template <class Fits>
  [[nodiscard]] double raised(double other, Fits fits) const {
    auto rate = std::ranges::find(rates_, other);
    while (*rate < 2 * other && rate != rates_.begin() && fits(rate[-1])) --rate;
    return *rate;
  }

  const Communicator& group_;
  Tuning tuning_;
  const std::vector<double>& rates_;
  double link_;  ///< One scale-up link
  double port_;  ///< The NICs of one GPU, which NCCL or its plug-in joins into one device
};

}  // namespace

FoundChannels search_channels(const Communicator& group, const Profile& profile) {
  const ChannelSearch search(group, profile);
  const ChannelSet rings = search.rings();
  return {rings, search.trees(rings.count), search.nvls()};
}

}  // namespace fabricsim
