#include "fabrics/simgrid_platform.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/errors.hpp"
#include "core/format.hpp"

namespace fabricsim {
namespace {

/// SimGrid's defaults model TCP over Ethernet, and SMPI adds the time that the rank's code takes.
/// With its lazy updates, version 3.32 ran a ring over a slow cable faster than that cable allows.
constexpr std::string_view platform_start = R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
<config>
<prop id="network/TCP-gamma" value="0"/>
<prop id="network/crosstraffic" value="0"/>
<prop id="network/optim" value="Full"/>
<prop id="network/weight-S" value="0"/>
<prop id="smpi/bw-factor" value="0:1"/>
<prop id="smpi/lat-factor" value="0:1"/>
<prop id="smpi/simulate-computation" value="no"/>
</config>
<zone id="fabric" routing="Full">
)";

/// A message as one SimGrid flow.
struct PlatformRoute {
  GpuId from = 0;
  GpuId to = 0;
  Duration latency;                ///< Of its slowest path
  std::map<LinkId, double> loads;  ///< The share of the message that each link carries
};

template <class Visit>
void for_each_platform_route(const Fabric& fabric, Router& router, std::span<const GpuId> gpus,
                             Visit visit) {
  const std::vector<std::uint32_t> idle(router.adaptive() ? fabric.link_count() : 0);
  Route route;
  for (const GpuId from : gpus) {
    for (const GpuId to : gpus) {
      if (from == to || !router.route({from, to}, idle, route)) continue;
      PlatformRoute whole{from, to};
      for (const Route::Flow& flow : route.flows) {
        whole.latency = std::max(whole.latency, flow.latency);
        for (const auto [link, fraction] : route.links_of(flow))
          whole.loads[link] += flow.share * fraction;
      }
      visit(whole);
    }
  }
}

std::string delay_name(Duration latency) { return fmt::format("delay:{:.9g}ns", latency / 1_ns); }

}  // namespace

// A SimGrid flow loads all links of its route in full. So a link that carries a part of each
// message is made that much faster, and a route lists it once for each such part that it takes.
// Paths that run side by side must not add up their latencies, so those are on a link of their own.
std::string to_simgrid_platform(const Fabric& fabric, std::span<const GpuId> gpus,
                                std::uint64_t seed) {
  constexpr double most_parts = 64;
  constexpr std::size_t most_route_links = 16'000'000;
  const std::unique_ptr<Router> router = fabric.make_router({.seed = seed, .gpus = gpus});
  std::map<LinkId, double> parts;  // The least share that each link carries
  std::set<std::string> delays;
  std::size_t route_links = 0;
  for_each_platform_route(fabric, *router, gpus, [&](const PlatformRoute& route) {
    delays.insert(delay_name(route.latency));
    for (const auto& [link, load] : route.loads) {
      parts[link] = std::min(load, parts.try_emplace(link, load).first->second);
    }
    if ((route_links += route.loads.size()) <= most_route_links) return;
    throw Refusal("the platform's routes would list over " + grouped(most_route_links) + " links",
                  "use fewer GPUs, or a routing with one path for each message");
  });

  std::string xml(platform_start);
  const auto out = std::back_inserter(xml);
  for (const GpuId gpu : gpus) fmt::format_to(out, "<host id=\"gpu{}\" speed=\"1Gf\"/>\n", gpu);
  std::map<LinkId, std::string> names;  // None holds a sign that XML would have to escape
  for (const auto& [link, part] : parts) {
    names[link] = fabric.link_name(link);
    fmt::format_to(out, "<link id=\"{}\" bandwidth=\"{}Bps\" latency=\"0s\"/>\n", names[link],
                   router->rate(link).bytes_per_s() / part);
  }
  for (const std::string& delay : delays) {
    fmt::format_to(
        out, "<link id=\"{}\" bandwidth=\"1e18Bps\" latency=\"{}\" sharing_policy=\"FATPIPE\"/>\n",
        delay, delay.substr(delay.find(':') + 1));
  }
  for_each_platform_route(fabric, *router, gpus, [&](const PlatformRoute& route) {
    fmt::format_to(out, R"(<route src="gpu{}" dst="gpu{}" symmetrical="NO"><link_ctn id="{}"/>)",
                   route.from, route.to, delay_name(route.latency));
    for (const auto& [link, load] : route.loads) {
      const double times = load / parts[link];
      if (times > most_parts || std::abs(times - std::round(times)) > 1e-6) {
        throw Refusal(
            "messages are spread unevenly over " + names[link] +
                ", which a SimGrid route cannot express",
            "use a routing with one path for each message, such as ecmp or dimension-order");
      }
      for (long time = std::lround(times); time > 0; --time) {
        fmt::format_to(out, "<link_ctn id=\"{}\"/>", names[link]);
      }
    }
    xml += "</route>\n";
  });
  return xml + "</zone>\n</platform>\n";
}

}  // namespace fabricsim
