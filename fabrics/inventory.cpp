#include "fabrics/inventory.hpp"

#include <cmath>

#include <fmt/core.h>

#include "core/format.hpp"

namespace fabricsim {
namespace {

constexpr Bandwidth priced_rate = 400_Gbps;

// Qian et al., "Alibaba HPN" (2024), give the price and both reaches.
constexpr double multi_mode_price_percent = 30;
constexpr double multi_mode_reach_m = 100;
constexpr double lossless_reach_m = 300;
/// Assumed, for passive cables at 400 Gb/s.
constexpr double copper_reach_m = 3;

Medium medium_of(const LinkTier& tier, const Prices& prices) {
  return tier.name == "host" ? prices.host_medium : prices.medium;
}

struct LinkReach {
  double metres;
  const char* limit;
};

LinkReach reach_of(Medium medium, const Building& building) {
  if (building.link_reach_m) return {*building.link_reach_m, "the stated link_reach"};
  if (medium == Medium::copper) return {copper_reach_m, "the reach of copper"};
  if (medium == Medium::multi_mode) return {multi_mode_reach_m, "the reach of multi-mode optics"};
  return {lossless_reach_m, "the reach of a pause-based lossless link"};
}

}  // namespace

void price(Inventory& inventory, const Prices& prices) {
  const double ports = inventory.port_capacity / priced_rate;
  inventory.transceivers = 0;
  inventory.cost_usd = ports * prices.port_usd;
  inventory.power_w = ports * prices.port_w;
  for (const LinkTier& tier : inventory.link_tiers) {
    const Medium medium = medium_of(tier, prices);
    if (medium == Medium::copper) continue;
    const std::uint64_t transceivers = 2 * tier.long_links;
    const double scaled = static_cast<double>(transceivers) * (tier.bandwidth / priced_rate);
    const double percent = medium == Medium::multi_mode ? multi_mode_price_percent : 100;
    inventory.transceivers += transceivers;
    inventory.cost_usd += scaled * prices.transceiver_usd * percent / 100;
    inventory.power_w += scaled * prices.transceiver_w;
  }
}

Warnings building_warnings(const Inventory& inventory, const FabricSpec& spec) {
  const Building& building = spec.building;
  Warnings warnings;
  const double draw_w = inventory.gpus * building.gpu_power_w;
  if (building.power_w && draw_w > *building.power_w) {
    warnings.push_back(
        {"building-power",
         fmt::format("{} GPUs at {:g} kW each draw {:.4g} MW, more than the building's {:.4g} MW, "
                     "which holds {}",
                     grouped(inventory.gpus), building.gpu_power_w / 1e3, draw_w / 1e6,
                     *building.power_w / 1e6,
                     grouped(std::floor(*building.power_w / building.gpu_power_w)))});
  }
  for (const LinkTier& tier : inventory.link_tiers) {
    const auto length = tier.name == "host" ? building.host_link_length_m : building.link_length_m;
    const LinkReach reach = reach_of(medium_of(tier, spec.prices), building);
    if (length && tier.long_links > 0 && *length > reach.metres) {
      warnings.push_back(
          {"link-reach", fmt::format("{} links of {:g} m exceed {}, {:g} m", tier.name, *length,
                                     reach.limit, reach.metres)});
    }
  }
  return warnings;
}

}  // namespace fabricsim
