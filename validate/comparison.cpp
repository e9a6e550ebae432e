#include "validate/comparison.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/lists.hpp"
#include "core/random.hpp"
#include "validate/statistics.hpp"

namespace fabricsim {
namespace {

/// All-gather and all-to-all round their sizes down to a multiple of the ranks.
constexpr Bytes nearly_1gib = 0.999 * 1_GiB;

}  // namespace

std::string title_of(const Measurement& table) {
  if (table.timed != Timed::collective) {
    return fmt::format("{} {}", table.subject(), table.hosts > 1 ? "between nodes" : "in a node");
  }
  return fmt::format("{} on {} x {} GPUs", table.subject(), grouped(table.hosts),
                     table.gpus_per_host);
}

ErrorSummary Case::errors() const { return pooled_errors({this, 1}); }

bool Case::within_bounds() const {
  const ErrorSummary found = errors();
  const auto holds = [](double error, std::optional<double> bound) {
    return !bound || error <= *bound;
  };
  return holds(found.median, bounds.median) && holds(found.worst, bounds.worst) &&
         holds(found.median_from_1gib.value_or(0), bounds.median_from_1gib);
}

double Case::slowdown_at_large_sizes() const {
  constexpr Bytes least_large = 100_MiB;
  const auto size_of = [](const CasePoint& point) { return point.size.value_or(Bytes()); };
  std::vector<CasePoint> large = points;
  std::erase_if(large, [&](const CasePoint& point) { return size_of(point) < least_large; });
  if (large.empty()) return 1;
  std::ranges::stable_sort(large, std::greater(), size_of);
  large.resize(std::min<std::size_t>(large.size(), 3));
  return median_of(mapped(large, [](const CasePoint& of) { return of.expected / of.predicted; }));
}

ErrorSummary pooled_errors(std::span<const Case> cases) {
  std::vector<double> all;
  std::vector<double> large;
  double ranged = 0;
  double covered = 0;
  for (const Case& compared : cases) {
    for (const CasePoint& point : compared.points) {
      all.push_back(std::abs(point.error()));
      if (point.size >= nearly_1gib) large.push_back(all.back());
      if (!point.range) continue;
      const Duration measured(point.expected);
      ++ranged;
      if (point.range->low <= measured && measured <= point.range->high) ++covered;
    }
  }
  std::ranges::sort(all);
  ErrorSummary summary{all.size(), median_of(all), all.back()};
  summary.p90 = all[(9 * all.size() + 9) / 10 - 1];
  if (ranged > 0) summary.coverage = covered / ranged;
  if (!large.empty()) summary.median_from_1gib = median_of(large);
  return summary;
}

Warnings all_warnings(std::span<const Case> cases, const Warnings& general) {
  Warnings warnings;
  for (const Case& compared : cases) add_warnings(warnings, compared.warnings);
  add_warnings(warnings, general);
  return warnings;
}

Case compare(Testbed& testbed, const Measurement& table, const Profile& profile, bool use_named) {
  Case compared{
      .name = title_of(table), .source = table.file, .table = table, .warnings = table.warnings};
  const bool named = use_named && testbed.named_algorithm_runs(table);
  for (const auto& [size, time] : table.samples) {
    const Prediction prediction = named ? testbed.simulate_named(table, size, profile)
                                        : testbed.predict(table, size, profile);
    compared.points.push_back({.size = size,
                               .algorithm = prediction.algorithm,
                               .protocol = prediction.protocol,
                               .expected = time.seconds(),
                               .predicted = prediction.time.seconds(),
                               .range = prediction.range});
  }
  const std::set<std::string> tiers = testbed.tiers_used(table, profile);
  compared.unfitted = unfitted_tiers(profile, std::vector(tiers.begin(), tiers.end()));
  for (const std::string& tier : compared.unfitted) {
    compared.warnings.push_back({"unfitted", "the profile never measured the " + tier + " tier"});
  }
  return compared;
}

std::string fingerprint(const Measurement& table) {
  std::uint64_t hash = 0;
  for (const auto& [size, time] : table.samples) {
    hash = mix(mix(hash, std::bit_cast<std::uint64_t>(size.count())),
               std::bit_cast<std::uint64_t>(time.seconds()));
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace fabricsim
