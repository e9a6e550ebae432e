#include <algorithm>

#include <fmt/core.h>

#include "fabrics/clos/spec.hpp"
#include "input/sections/fabric/families.hpp"

namespace fabricsim {
namespace {

constexpr std::uint32_t most_planes = 64;

std::vector<double> read_oversubscription(const Section& value) {
  if (!value.is_list()) return {value.ratio()};
  std::vector<double> ratios;
  for (const Section& item : value.items()) {
    ratios.push_back(item.ratio());
    if (ratios.size() > 3 || (ratios.size() == 3 && ratios.back() != 1)) {
      item.fail("only leaves and spines have uplinks; list at most two ratios");
    }
  }
  return ratios;
}

const Keys<TierPorts>& tier_keys() {
  static const Keys<TierPorts> keys{
      {"down", &TierPorts::down, takes::count(1, most_ports).required(), "Ports towards the hosts"},
      {"spare", &TierPorts::spare, takes::count(0, most_ports), "Ports kept for spare hosts"},
      {"up", &TierPorts::up, takes::count(0, most_ports), "Ports towards the tier above"},
  };
  return keys;
}

std::vector<TierPorts> read_ports(const Section& list) {
  std::vector<TierPorts> tiers;
  for (const Section& tier : list.items()) {
    if (tiers.size() == 3) tier.fail("a fabric has at most three tiers");
    if (!tiers.empty() && tiers.back().up == 0) {
      tier.fail("the tier below has no `up` ports to reach this one; add them there");
    }
    tiers.push_back(tier_keys().read(tier));
  }
  if (tiers.empty())
    list.fail("the list is empty; give the leaves' ports, as [{down: 32, up: 32}]");
  return tiers;
}

/// The stated ratios, and above them those of the tiers that have uplinks.
std::vector<double> ratios_kept(std::vector<double> stated, const std::vector<TierPorts>& tiers) {
  for (std::size_t tier = stated.size(); tier < tiers.size() && tiers[tier].up > 0; ++tier) {
    stated.push_back(static_cast<double>(tiers[tier].down) / tiers[tier].up);
  }
  return stated;
}

/// Spare ports stay spare, and a tier without uplinks stays the top one.
void split_again(const Section& oversubscription, ClosSpec& clos) {
  const std::size_t tiers = std::min(clos.ports.size(), clos.oversubscription.size());
  for (std::size_t tier = 0; tier < tiers && clos.ports[tier].up > 0; ++tier) {
    TierPorts& ports = clos.ports[tier];
    const std::uint32_t total = ports.down + ports.up;
    const TierPorts split = split_ports(total, clos.oversubscription[tier]);
    if (split.down == 0 || split.up == 0) {
      oversubscription.fail(
          fmt::format("it leaves a switch of {0} ports none {1}; use 1:{2} to {2}:1", total,
                      split.up == 0 ? "up" : "down", total - 1));
    }
    ports = {split.down, ports.spare, split.up};
  }
}

/// `ports` replaces `radix` and `oversubscription` where those come from earlier layers; from later
/// ones they resize its switches and split them anew.
void read_switch_ports(const Section& fabric, FabricSpec& spec) {
  auto& clos = spec.as<ClosSpec>();
  const Section ports = fabric["ports"];
  const Section oversubscription = fabric["oversubscription"];
  if (!ports) return;
  const auto overrides = [&](const Section& other) {
    if (other && other.layer() == ports.layer()) {
      other.fail(
          "fabric.ports already gives every switch's ports; change those, or set ports: null");
    }
    return other && other.layer() > ports.layer();
  };
  if (!overrides(oversubscription)) clos.oversubscription.clear();
  if (overrides(fabric["radix"])) {
    clos.oversubscription = ratios_kept(clos.oversubscription, read_ports(ports));
    return;
  }
  clos.ports = read_ports(ports);
  split_again(oversubscription, clos);
}

Keys<ClosSpec> clos_keys() {
  return {
      {"radix", &ClosSpec::radix, takes::count(2, most_ports), "Physical ports of each switch"},
      {"oversubscription", &ClosSpec::oversubscription, oversubscription_ratios(),
       "Rate down over rate up at the leaves, or a list with the leaves first"},
      {"ports", Form::list(tier_keys().form()),
       "Each tier's, leaves first, in place of radix and oversubscription"},
      {"tiers", &ClosSpec::tiers, takes::count(1, 3),
       "Tiers of switches; by default the fewest that fit"},
      {"breakout", &ClosSpec::breakout, takes::count(1, 64).neutral_at(1),
       "Host ports per physical leaf downlink"},
      {"upper", &ClosSpec::full_upper, takes::choice<bool>({{"fewest", false}, {"full", true}}),
       "The fewest upper switches, or those of the complete design"},
      {"hash", &ClosSpec::shared_hash,
       takes::choice<bool>({{"independent", false}, {"shared", true}}),
       "Whether the tiers' ECMP hashes differ"},
      {"spraying", &ClosSpec::spraying,
       takes::choice<Spraying>({{"weighted", Spraying::weighted}, {"even", Spraying::even}})
           .neutral_at(Spraying::even),
       "Whether spraying shifts load away from slow links, or loads all live ones alike"},
      {"pxn", &ClosSpec::pxn, takes::flag().neutral_at(false),
       "Cross rails inside the sending node"},
      {"use_spares", &ClosSpec::use_spares, takes::flag().neutral_at(false),
       "A spare host stands in for a node that is down"},
  };
}

}  // namespace

Takes<std::vector<double>> oversubscription_ratios() {
  const Takes<std::vector<double>> ratios{
      Form::either({takes::ratio().form, Form::list(takes::ratio().form)}), read_oversubscription};
  return ratios.neutral_at({1});
}

FabricFamily clos_family() {
  static constexpr std::array<std::string_view, 2> tiers{"leaf_spine", "spine_core"};
  const Keys<FabricSpec> plain = size_keys() + hashing_keys() + design_keys(clos_keys()) +
                                 tier_link_keys(tiers, "A tier's own links");
  const Keys<FabricSpec> railed =
      plain +
      design_keys<ClosSpec>({{"rails", &ClosSpec::rails, takes::count(1, most_ports),
                              "By default one per GPU of a host that has NICs of its own"}});
  const auto planes = takes::count(1, most_planes);
  const auto one_or_two = planes.only_if([](std::uint32_t count) { return count <= 2; },
                                         "found {}; use 1 or 2, or set type: multi-plane");
  const Keys<FabricSpec> many_planes =
      railed + design_keys<ClosSpec>({{"planes", &ClosSpec::planes, planes,
                                       "On multi-plane, those that each NIC is split over"}});
  const Keys<FabricSpec> planed =
      railed +
      design_keys<ClosSpec>({{"planes", &ClosSpec::planes, one_or_two,
                              "On dual-plane, 1 puts both leaves of a NIC under one shared tier"}});
  return {{&fat_tree_type, ClosSpec(), plain, true, read_switch_ports},
          {&rail_optimized_type, ClosSpec(), railed, true, read_switch_ports},
          {&rail_only_type, ClosSpec(), railed, true, read_switch_ports},
          {&dual_plane_type, ClosSpec(), planed, true, read_switch_ports},
          {&multi_plane_type, ClosSpec(), many_planes, true, read_switch_ports}};
}

}  // namespace fabricsim
