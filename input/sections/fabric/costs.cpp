#include <algorithm>

#include "core/parse.hpp"
#include "input/sections/fabric/families.hpp"

namespace fabricsim {
namespace {

/// Keeps every total finite.
constexpr double largest_amount = 1e15;

struct UnitScale {
  std::string_view name;
  double scale;
};

/// Case matters: mW is not MW.
double parse_measure(std::string_view text, std::initializer_list<UnitScale> units) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789.,_e+- "), text.size());
  std::vector<std::string_view> names;
  for (const UnitScale& unit : units) {
    names.push_back(unit.name);
    if (text.substr(digits) != unit.name) continue;
    const double amount = parse_real(text.substr(0, digits)) * unit.scale;
    if (amount > 0 && amount <= largest_amount) return amount;
  }
  throw InputError("found " + in_quotes(text), "use a number above zero with " + list_names(names));
}

double parse_watts(std::string_view text) {
  return parse_measure(text, {{"W", 1}, {"kW", 1e3}, {"MW", 1e6}, {"GW", 1e9}});
}

double parse_metres(std::string_view text) { return parse_measure(text, {{"m", 1}, {"km", 1e3}}); }

}  // namespace

Takes<Prices> prices_section() {
  const Takes<double> amount = takes::real(0, largest_amount);
  const auto medium = takes::choice<Medium>({{"single-mode", Medium::single_mode},
                                             {"multi-mode", Medium::multi_mode},
                                             {"copper", Medium::copper},
                                             {"optical", Medium::single_mode}});
  return takes::section<Prices>({
      {"port_usd", &Prices::port_usd, amount, "Price of a switch port"},
      {"port_w", &Prices::port_w, amount, "Watts of a switch port"},
      {"transceiver_usd", &Prices::transceiver_usd, amount, "Price of a transceiver"},
      {"transceiver_w", &Prices::transceiver_w, amount, "Watts of a transceiver"},
      {"host_medium", &Prices::host_medium, medium, "Of the links to hosts"},
      {"medium", &Prices::medium, medium, "Of the other links"},
  });
}

Takes<Building> building_section() {
  const Keys<Building> keys{
      {"power", &Building::power_w, takes::number(parse_watts, {"18MW"}),
       "What the building supplies"},
      {"gpu_power", &Building::gpu_power_w, takes::number(parse_watts, {"1.2kW"}),
       "Per GPU, with its share of hosts, network and cooling"},
      {"host_link_length", &Building::host_link_length_m, takes::number(parse_metres, {"30m"}),
       "The longest link to a host"},
      {"link_length", &Building::link_length_m, takes::number(parse_metres, {"100m"}),
       "The longest other link"},
      {"link_reach", &Building::link_reach_m, takes::number(parse_metres, {"500m"}),
       "By default what the medium allows"},
  };
  return takes::section(keys).then([](const Section& section, const Building& building) {
    if (!building.power_w) {
      section["gpu_power"].forbid("it has no effect alone; add the building's power");
    }
    if (!building.host_link_length_m && !building.link_length_m) {
      section["link_reach"].forbid("it has no effect alone; add link_length or host_link_length");
    }
  });
}

}  // namespace fabricsim
