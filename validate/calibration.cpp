#include "validate/calibration.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "collectives/algorithms.hpp"
#include "input/formats/formats.hpp"
#include "validate/library_fit.hpp"
#include "validate/plausibility.hpp"

namespace fabricsim {
namespace {

/// A collective shows only the sum of a link's latency and LL's, and the product of its efficiency
/// and Simple's. The link takes the difference, unless its own value is known some other way.
struct Pairing {
  std::string_view link;
  std::string_view protocol;
};
constexpr std::array<Pairing, 4> pairings = {{
    {"links.scale_up.latency", "protocols.ll.scale_up.latency"},
    {"links.network.latency", "protocols.ll.network.latency"},
    {"links.scale_up.efficiency", "protocols.simple.scale_up.efficiency"},
    {"links.network.efficiency", "protocols.simple.network.efficiency"},
}};

/// A fit simulates every sample some hundred times, at up to a microsecond for each message.
constexpr double most_messages_to_fit = 250'000;

/// Roughly how many the algorithm sends for all the table's samples.
double messages_of(const Measurement& table, const std::string& algorithm) {
  const Layout layout = node_layout(table.ranks(), table.gpus_per_host);
  double messages = 0;
  for (const Sample& sample : table.samples) {
    const auto schedule = make_schedule({table.collective, algorithm, sample.size}, layout);
    const double steps = 1.0 * schedule->lane_count() * schedule->step_count();
    messages += table.ranks() * std::max<double>(steps, table.ranks());
  }
  return messages;
}

template <class Test>
ParameterKeys keys_where(Test test) {
  Costs costs;
  ParameterKeys keys;
  for (const Parameter& parameter : parameters_of(costs)) {
    if (test(parameter.key)) keys.insert(parameter.key);
  }
  return keys;
}

/// Fits `predict(table, size, costs)` to the tables.
template <class Predict>
Fit fit_tables(Tables tables, const Costs& defaults, const ParameterKeys& fixed, Predict predict) {
  const FitProblem problem{
      defaults, fixed, count_samples(tables), [&](const Costs& costs, std::span<double> errors) {
        auto error = errors.begin();
        for (const Measurement* table : tables) {
          for (const auto& [size, time] : table->samples) {
            *error++ = std::log(std::max(predict(*table, size, costs), 1_ns / 100) / time);
          }
        }
      }};
  return keep_determined(problem, fit_costs(problem, defaults));
}

class Calibrator {
 public:
  Calibrator(Testbed& testbed, const std::vector<Measurement>& tables)
      : testbed_(testbed),
        stated_(keys_where([&](auto& key) { return scenario_overrides(testbed.root(), key); })),
        result_{.profile = testbed.profile()} {
    for (const Measurement& table : tables) {
      (table.timed == Timed::collective ? collectives_ : pairs_).push_back(&table);
    }
    // Over PCIe there is no scale-up link to fit, so the protocols take what the data shows.
    if (!testbed.root()["node"]["scale_up"]) {
      stated_.insert({"links.scale_up.latency", "links.scale_up.efficiency"});
    }
  }

  Calibration run() {
    if (!pairs_.empty()) fit_pairs();
    if (!collectives_.empty()) fit_collectives();
    return result_;
  }

 private:
  void adopt(const Fit& fit) {
    result_.profile.costs = fit.costs;
    result_.fitted.insert(fit.fitted.begin(), fit.fitted.end());
  }

  void fit_pairs() {
    adopt(fit_tables(pairs_, costs(), stated_, [&](auto& table, Bytes size, const Costs& trial) {
      return testbed_.time_pair(table, size, trial);
    }));
  }

  void fit_collectives() {
    LibraryFit library = fit_library(testbed_, collectives_, costs(), fixed_with_known(stated_));
    if (const std::optional<Fit> named = fit_named_algorithm();
        named && named->misfit < library.fit.misfit) {
      return adopt(*named);
    }
    if (!result_.fitted.empty()) {
      keep_better_links(library.fit);
      ParameterKeys known = stated_;
      known.insert(result_.fitted.begin(), result_.fitted.end());
      library = fit_library(testbed_, collectives_, costs(), fixed_with_known(known));
    }
    adopt(library.fit);
    result_.profile.library = library.library;
    result_.library_fitted = true;
  }

  /// The logs may come from the scenario's own algorithm, which has no costs but the links'.
  std::optional<Fit> fit_named_algorithm() {
    double messages = 0;
    for (const Measurement* table : collectives_) {
      if (!testbed_.named_algorithm_runs(*table)) return std::nullopt;
      messages += messages_of(*table, testbed_.named_algorithm().value());
    }
    if (messages > most_messages_to_fit) {
      result_.warnings.push_back(
          {"algorithm-ignored",
           "workload.algorithm: these runs are too large to fit " +
               testbed_.named_algorithm().value() +
               " to, so they are taken for NCCL's own choices, as under auto"});
      return std::nullopt;
    }
    const ParameterKeys fixed = keys_where([&](const std::string& key) {
      return stated_.contains(key) || !key.starts_with("links.") || key.ends_with("per_message");
    });
    Profile profile = result_.profile;
    return fit_tables(
        collectives_, costs(), fixed, [&](auto& table, Bytes size, const Costs& trial) {
          profile.costs = trial;
          for (LinkCosts* link : {&profile.costs.links.scale_up, &profile.costs.links.network}) {
            link->latency = std::max(link->latency, 0_s);
          }
          return testbed_.simulate_named(table, size, profile).time;
        });
  }

  /// A link is at least as good as the best that either kind of benchmark got out of it.
  void keep_better_links(Fit from_collectives) {
    const std::vector<Parameter> ours = parameters_of(result_.profile.costs);
    const std::vector<Parameter> theirs = parameters_of(from_collectives.costs);
    for (std::size_t index = 0; index < ours.size(); ++index) {
      const Parameter& link = ours[index];
      if (!result_.fitted.contains(link.key) || !from_collectives.fitted.contains(link.key))
        continue;
      const auto [least, most] = std::minmax({link.value(), theirs[index].value()});
      link.set(link.kind == Parameter::Kind::time ? least : most);
    }
  }

  static ParameterKeys fixed_with_known(ParameterKeys known) {
    for (const auto& [link, protocol] : pairings) {
      if (!known.contains(std::string(link))) known.emplace(protocol);
    }
    known.insert({"links.scale_up.per_message", "links.network.per_message"});
    return known;
  }

  [[nodiscard]] const Costs& costs() const { return result_.profile.costs; }

  Testbed& testbed_;
  ParameterKeys stated_;
  Calibration result_;
  std::vector<const Measurement*> pairs_;
  std::vector<const Measurement*> collectives_;
};

}  // namespace

Calibration calibrate(Testbed& testbed, const std::vector<Measurement>& tables) {
  Calibration calibration = Calibrator(testbed, tables).run();
  std::set<std::string> tiers;
  for (const Measurement& table : tables) {
    tiers.merge(testbed.tiers_used(table, calibration.profile));
    if (table.timed != Timed::collective) continue;
    const auto [smallest, largest] = std::ranges::minmax(table.samples, {}, &Sample::size);
    calibration.profile.measured.push_back(
        {table.collective, table.hosts, table.gpus_per_host, smallest.size, largest.size});
  }
  calibration.profile.has_library = calibration.library_fitted;
  calibration.profile.measured_tiers.emplace(tiers.begin(), tiers.end());
  const bool scale_up = static_cast<bool>(testbed.root()["node"]["scale_up"]);
  add_warnings(calibration.warnings,
               implausible_costs(calibration.profile.costs, calibration.fitted, scale_up));
  return calibration;
}

}  // namespace fabricsim
