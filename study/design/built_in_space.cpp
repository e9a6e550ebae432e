#include "study/design/built_in_space.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "fabrics/build.hpp"
#include "input/sections/sections.hpp"
#include "input/value.hpp"

namespace fabricsim {
namespace {

using Texts = std::vector<std::string>;

/// The switch chips of 2024, such as Broadcom's Tomahawk 5.
constexpr Bandwidth largest_switch = 51'200_Gbps;
constexpr std::uint32_t smallest_radix = 16;
constexpr std::uint32_t largest_radix = 512;

Section at_key(Section section, std::string_view dotted) {
  for (const std::string& key : split_key(dotted)) section = section[key];
  return section;
}

std::string rate_text(Bandwidth rate) { return fmt::format("{:g}Gbps", rate / 1_Gbps); }

class WiringLister {
 public:
  explicit WiringLister(const Point& scenario) : scenario_(scenario), root_(scenario.root()) {}

  std::vector<RoutedWiring> list() {
    // A cluster that stands leaves only its routing to choose.
    if (root_["fabric"]["from"])
      return {crossed({{}}, "fabric.routing", {"spray", "adaptive", "ecmp"})};
    const Texts types{"fat-tree", "rail-optimized", "rail-only", "multi-plane", "dragonfly"};
    for (const KeyValues& typed : crossed({{}}, "fabric.type", types)) {
      const std::string type = scenario_.with(typed).root()["fabric"]["type"].text();
      std::vector<KeyValues> planed{typed};
      if (same_name(type, "multi-plane")) planed = crossed(planed, "fabric.planes", {"2", "4"});
      for (const KeyValues& family : planed) {
        for (const KeyValues& rated : with_rates(family)) add_switches(rated, type);
      }
    }
    if (wirings_.empty()) throw InputError(first_error_);
    return std::move(wirings_);
  }

 private:
  /// Each of `all` with each value of the key, unless the scenario gives it.
  [[nodiscard]] std::vector<KeyValues> crossed(const std::vector<KeyValues>& all,
                                               const std::string& key, const Texts& values) const {
    if (at_key(root_, key)) return all;
    std::vector<KeyValues> more;
    for (const KeyValues& settings : all) {
      for (const std::string& value : values) more.emplace_back(settings).emplace_back(key, value);
    }
    return more;
  }

  /// A preset's NICs may also run at half their rate, but never above it.
  [[nodiscard]] std::vector<KeyValues> with_rates(const KeyValues& family) const {
    const std::string key = "fabric.link.bandwidth";
    const Section nic = at_key(root_, "node.nics.bandwidth");
    if (!nic) return crossed({family}, key, {"800Gbps", "400Gbps", "200Gbps"});
    std::vector<KeyValues> rated = crossed({family}, key, {rate_text(nic.bandwidth())});
    if (at_key(root_, key) || nic.layer() >= Layer::file) return rated;
    const std::string half = rate_text(nic.bandwidth() / 2);
    rated.emplace_back(family).emplace_back(key, half);
    rated.back().emplace_back("node.nics.bandwidth", half);
    return rated;
  }

  void add_switches(const KeyValues& rated, const std::string& type) {
    if (same_name(type, "torus") || same_name(type, "graph") || at_key(root_, "fabric.ports")) {
      return add(rated, /*large=*/true);
    }
    const Bandwidth rate =
        at_key(scenario_.with(rated).root(), "fabric.link.bandwidth").bandwidth();
    const bool is_clos = !same_name(type, "dragonfly");
    int tried = 0;
    for (std::uint32_t radix = largest_radix; radix >= smallest_radix; radix /= 2) {
      if (rate * radix > largest_switch && radix > smallest_radix) continue;
      const bool large = ++tried <= 2;
      std::vector<KeyValues> sized = crossed({rated}, "fabric.radix", {std::to_string(radix)});
      if (is_clos) {
        sized = crossed(sized, "fabric.oversubscription", {"1", "3", "7", "[1, 3]", "[1, 7]"});
      }
      for (const KeyValues& settings : sized) add(settings, large);
    }
  }

  /// Only `large` switches are stacked three high, unless the scenario asks for that.
  void add(KeyValues settings, bool large) {
    try {
      const Section root = scenario_.with(settings).root();
      const FabricSpec spec = root.locating([&] { return read_fabric(root); });
      const Inventory inventory = root.locating([&] { return take_inventory(spec); });
      const std::size_t tiers = inventory.switch_tiers.size();
      const bool is_clos = tiers > 0 && inventory.switch_tiers[0].name == "leaf";
      const bool tiers_given(root["fabric"]["tiers"]);
      if (tiers == 3 && !large && !tiers_given) return;
      if (!seen_.insert(wiring_signature(inventory, is_clos)).second) return;
      if (is_clos && !tiers_given) settings.emplace_back("fabric.tiers", std::to_string(tiers));
      if (is_clos && tiers == 1) {  // It has no uplinks, and one path
        std::erase(settings, KeyValues::value_type("fabric.oversubscription", "1"));
        wirings_.push_back({settings});
      } else {
        wirings_.push_back(crossed({settings}, "fabric.routing", routings_of(*spec.type)));
      }
    } catch (const InputError& error) {
      if (first_error_.empty()) first_error_ = error.what();
    }
  }

  static Texts routings_of(const FabricType& type) {
    std::vector<Routing> routings(type.routings.begin(), type.routings.end());
    std::ranges::stable_sort(routings, {}, [](Routing routing) {
      return std::pair(routing != Routing::spray, routing != Routing::adaptive);
    });
    return mapped(routings, [](Routing routing) { return std::string(name_of(routing)); });
  }

  /// With one rail and one plane, the types of Clos are wired alike.
  static std::string wiring_signature(const Inventory& inventory, bool is_clos) {
    const bool plain = is_clos && inventory.rails == 1 && !inventory.planes;
    std::string text = fmt::format("{} {} {}", plain ? "" : inventory.type,
                                   inventory.planes.value_or(1), inventory.pods);
    for (const SwitchTier& tier : inventory.switch_tiers) {
      text +=
          fmt::format(" {} {} {}", tier.switches, tier.ports, tier.oversubscription.value_or(0));
    }
    for (const LinkTier& tier : inventory.link_tiers) {
      text += fmt::format(" {} {}", tier.links, tier.bandwidth / 1_Gbps);
    }
    return text;
  }

  const Point& scenario_;
  Section root_;
  std::vector<RoutedWiring> wirings_;
  std::set<std::string> seen_;
  std::string first_error_;
};

}  // namespace

std::vector<RoutedWiring> built_in_wirings(const Point& scenario) {
  return WiringLister(scenario).list();
}

std::vector<std::string> fixed_fabric_keys(const Point& scenario) {
  Texts keys{"type",  "planes",           "link.bandwidth", "radix",
             "ports", "oversubscription", "tiers",          "routing"};
  std::erase_if(keys, [&](const auto& key) { return !at_key(scenario.root()["fabric"], key); });
  return keys;
}

}  // namespace fabricsim
