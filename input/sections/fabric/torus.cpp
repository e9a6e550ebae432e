#include <algorithm>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/core.h>

#include "core/format.hpp"
#include "core/parse.hpp"
#include "fabrics/torus/cubes.hpp"
#include "input/sections/fabric/families.hpp"

namespace fabricsim {
namespace {

constexpr std::uint32_t most_cubes = 1'048'576;
constexpr const char* sides_needed = "a torus needs a list of sides, such as [8, 8, 16] or 8x8x16";

/// "4x4x8".
std::vector<std::uint32_t> parse_sides(const std::string& text) {
  std::vector<std::string> parts;
  boost::split(parts, boost::replace_all_copy(text, "×", "x"), boost::is_any_of("xX"));
  if (parts.size() < 2 || std::ranges::count(parts, "") > 0) throw InputError(sides_needed);
  std::vector<std::uint32_t> sides;
  for (const std::string& part : parts) {
    const std::uint64_t side = parse_count(part);
    if (side < 1 || side > most_gpus) {
      throw InputError(fmt::format("found a side of {}; use 1 to {}", side, grouped(most_gpus)));
    }
    sides.push_back(static_cast<std::uint32_t>(side));
  }
  return sides;
}

std::vector<std::uint32_t> read_sides(const Section& dims) {
  if (dims.is_scalar()) return dims.parsed(parse_sides);
  std::vector<std::uint32_t> sides = takes::list(takes::count(1, most_gpus)).read(dims);
  if (sides.empty()) dims.fail(sides_needed);
  return sides;
}

/// A size from before the choice of type is meant for another type.
void check_stated_size(const Section& fabric, const std::vector<std::uint32_t>& sides) {
  double chips = 1;
  for (const std::uint32_t side : sides) chips *= side;
  for (const Section& size : {fabric["nodes"], fabric["gpus"]}) {
    if (!size || size.layer() < std::max(fabric["type"].layer(), fabric["dims"].layer())) continue;
    if (size.count(1, most_gpus) == chips) continue;
    size.fail(fmt::format("fabric.dims makes {} GPUs, not {}; change dims, or remove this key",
                          grouped(chips), size.text()));
  }
}

bool pod_is_wanted(const Section& ocs, const std::vector<Failure>& failures) {
  const auto users_own = [&](const std::string& key) { return ocs[key].layer() > Layer::preset; };
  return ocs.layer() > Layer::preset || std::ranges::any_of(ocs.keys(), users_own) ||
         std::ranges::count(failures, Failure::Part::cube, &Failure::part) > 0;
}

/// Leaves out a preset's pod if the sides do not fit it and no failure names one of its cubes.
void finish_torus(const Section& fabric, FabricSpec& spec) {
  auto& torus = spec.as<TorusSpec>();
  check_stated_size(fabric, torus.dims);
  if (!torus.ocs || pod_is_wanted(fabric["ocs"], spec.failures)) return;
  const std::uint32_t cubes = whole_cubes(torus.dims);
  if (cubes == 0 || cubes > torus.ocs->cubes) torus.ocs.reset();
}

}  // namespace

FabricFamily torus_family() {
  const Keys<OcsSpec> pod_keys{
      {"cubes", &OcsSpec::cubes, takes::count(1, most_cubes), "Cubes in the pod"},
      {"host_availability", &OcsSpec::host_availability, takes::share(),
       "The chance that a host is up"},
  };
  const Takes<std::vector<std::uint32_t>> sides{
      Form::either({Form::list(takes::count(1, most_gpus).form), takes::text({"4x4x8"}).form}),
      read_sides};
  const Keys<TorusSpec> keys{
      {"dims", &TorusSpec::dims, sides.required(),
       "The sides of a torus; the last runs fastest in rank order"},
      {"twisted", &TorusSpec::twisted, takes::flag().neutral_at(false), "Twist the torus"},
      {"ocs", &TorusSpec::ocs, takes::section(pod_keys), "Build the torus from 4x4x4 cubes"},
  };
  return {{&torus_type, TorusSpec(), size_keys() + design_keys(keys), false, finish_torus}};
}

}  // namespace fabricsim
