#include "validate/plausibility.hpp"

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/lists.hpp"

namespace fabricsim {
namespace {

// The limits lie beyond what fits gave on public logs of healthy clusters, from A100 to GB300 and
// MI355X, on InfiniBand, RoCE, EFA and Slingshot. docs/calibration.md gives the worst of those.

/// A share of a link's rate: the product of its own efficiency, Simple's, and perhaps one more.
struct ShareLimit {
  std::string_view algorithm;
  double least;
};
constexpr std::array<ShareLimit, 5> share_limits = {{
    {"", 0.6},  // A part at half its rate gives at most 0.5
    {"sendrecv", 0.6},
    {"tree", 0.5},
    {"nvls", 0.45},
    {"alltoall", 0.3},
}};

/// For the keys that start and end so. One log cannot tell a launch from a latency, so that either
/// may stand for both, and the limits are wide: about twice the worst.
struct TimeLimit {
  std::string_view start;
  std::string_view end;
  Duration most;
};
constexpr std::array<TimeLimit, 6> time_limits = {{
    {"", "scale_up.latency", 80_us},
    {"", "network.latency", 150_us},
    {"algorithms.sendrecv.latency", "", 150_us},  // As a protocol's
    {"", ".launch", 150_us},
    {"algorithms.ring.per_post", "", 40_us},
    {"algorithms.alltoall.per_", "", 30_us},
}};

constexpr std::string_view how_to_find =
    "to find which, give validate a variant for each suspect, as docs/calibration.md shows";

/// At most one for a path, since a slow link slows every algorithm.
void judge_shares(const std::vector<Parameter>& fitted, const std::string& path,
                  Warnings& warnings) {
  for (const auto& [algorithm, least] : share_limits) {
    const std::string own = fmt::format("algorithms.{}.efficiency.{}", algorithm, path);
    std::vector<std::string> factors;
    double share = 1;
    for (const Parameter& each : fitted) {
      if (each.key != own && each.key != "links." + path + ".efficiency" &&
          each.key != "protocols.simple." + path + ".efficiency") {
        continue;
      }
      factors.push_back(each.key);
      share *= each.value();
    }
    if (share >= least) continue;
    const char* const causes =
        path == "network"
            ? "One slow NIC, cable or PCIe link, hash collisions, or a wrong count or rate of NICs"
            : "One slow or throttled GPU or link, or a wrong rate of node.scale_up,";
    return warnings.push_back(
        {algorithm.empty() ? "slow-link" : "implausible-fit",
         fmt::format("{} is only {:.1f}%, where healthy hardware gives over {:g}%, and the profile "
                     "slows {}. {} would look the same; {}",
                     joined(factors, " times "), 100 * share, 100 * least,
                     algorithm.empty() ? "every such link"
                                       : "that algorithm alone, which flatters its rivals",
                     causes, how_to_find)});
  }
}

void judge_time(const Parameter& fitted, Warnings& warnings) {
  for (const auto& [start, end, most] : time_limits) {
    if (!fitted.key.starts_with(start) || !fitted.key.ends_with(end)) continue;
    if (Duration(fitted.value()) <= most) continue;
    warnings.push_back(
        {"implausible-fit",
         fmt::format(
             "{} is {}, where healthy hardware gives under {}. A busy or throttled CPU, a job that "
             "shared the nodes or the network, or a fallback to sockets or host memory would look "
             "the same; measure again on idle nodes, with NCCL_DEBUG=INFO",
             fitted.key, to_text(Duration(fitted.value())), to_text(most))});
  }
}

}  // namespace

Warnings unexplained_by_fit(const Case& fitted) {
  constexpr double poor_median_error = 0.25;
  Warnings warnings;
  if (fitted.errors().median > poor_median_error) {
    warnings.push_back(
        {"poor-fit", fitted.source + ": the profile does not explain " + fitted.name +
                         "; the run may have been disturbed, or the scenario may not describe it"});
  }
  if (const double slowdown = fitted.slowdown_at_large_sizes(); slowdown > usual_miss) {
    warnings.push_back(
        {"slow-run", fmt::format("{}: the largest sizes of {} took {:.1f} times as long as the "
                                 "profile predicts. One slow NIC, GPU or link, hash collisions or "
                                 "another job's traffic would look the same; {}",
                                 fitted.source, fitted.name, slowdown, how_to_find)});
  }
  return warnings;
}

Warnings implausible_costs(Costs costs, const ParameterKeys& fitted, bool scale_up) {
  std::vector<Parameter> parameters = parameters_of(costs);
  std::erase_if(parameters, [&](const Parameter& each) { return !fitted.contains(each.key); });
  Warnings warnings;
  if (scale_up) judge_shares(parameters, "scale_up", warnings);
  judge_shares(parameters, "network", warnings);
  for (const Parameter& each : parameters) {
    if (each.kind == Parameter::Kind::time) judge_time(each, warnings);
  }
  return warnings;
}

}  // namespace fabricsim
