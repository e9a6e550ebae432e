#include "validate/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/lists.hpp"
#include "validate/statistics.hpp"

namespace fabricsim {
namespace {

/// Errors below this count by their squares, and larger ones by their logarithms.
constexpr double cauchy_scale = 0.05;
/// No benchmark repeats itself more closely.
constexpr double least_scatter = 0.01;

/// The size of the logarithm of each prediction over its measurement.
std::vector<double> misses_of(std::span<const Case> cases) {
  std::vector<double> misses;
  for (const Case& compared : cases) {
    for (const CasePoint& point : compared.points) {
      misses.push_back(std::abs(std::log(std::max(1 + point.error(), 1e-9))));
    }
  }
  return misses;
}

double misfit_of(std::span<const Case> cases) {
  const std::vector<double> misses = misses_of(cases);
  double loss = 0;
  for (const double miss : misses) loss += std::log1p(std::pow(miss / cauchy_scale, 2));
  return std::expm1(cauchy_scale *
                    std::sqrt(std::expm1(loss / static_cast<double>(misses.size()))));
}

bool is_better(const Hypothesis& a, const Hypothesis& b) {
  return std::pair(a.cases.empty(), a.misfit) < std::pair(b.cases.empty(), b.misfit);
}

/// A cluster's hashes fall one way, which the scenario cannot know, so the best seed stands for
/// all. Where only the seed varies, the seeds are what is ranked. `ranked` has the best first.
std::vector<Hypothesis> with_best_seeds(const std::vector<Hypothesis>& ranked) {
  const std::string key = "model.seed";
  std::vector<Hypothesis> grouped;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (const Hypothesis& each : ranked) {
    const auto seed = std::ranges::find(each.params, key, &Param::key);
    if (seed == each.params.end()) return ranked;
    const Params others = without_key(each.params, key);
    const auto [place, fresh] =
        places.emplace(std::pair(each.variant, values_key(others)), grouped.size());
    if (fresh) grouped.emplace_back(each).params = others;
    if (!each.cases.empty()) grouped[place->second].seeds.emplace_back(*seed, each.misfit);
  }
  return grouped.size() > 1 ? grouped : ranked;
}

/// A point speaks for one of two hypotheses where that is nearer to it by twice the scatter. The
/// model's own errors do not average out, so many slight differences are no evidence.
bool clearly_beats(const std::vector<double>& best, const std::vector<double>& rival,
                   double scatter) {
  std::size_t for_best = 0;
  std::size_t for_rival = 0;
  for (std::size_t point = 0; point < best.size(); ++point) {
    if (rival[point] > best[point] + 2 * scatter) ++for_best;
    if (best[point] > rival[point] + 2 * scatter) ++for_rival;
  }
  return for_best >= std::min<std::size_t>(2, best.size()) && for_best > 2 * for_rival;
}

/// Where even the best hypothesis misses; or empty. A fault shows at many sizes or at the largest,
/// and the model itself often misses a few small ones.
std::string where_it_misses(const Hypothesis& best) {
  const std::vector<double> misses = misses_of(best.cases);
  const std::size_t far =
      std::ranges::count_if(misses, [](double miss) { return miss > std::log(usual_miss); });
  if (10 * far > misses.size() && far >= std::min<std::size_t>(2, misses.size())) {
    return fmt::format("{} of {} sizes", far, misses.size());
  }
  for (const Case& compared : best.cases) {
    const double slowdown = compared.slowdown_at_large_sizes();
    if (std::max(slowdown, 1 / slowdown) <= usual_miss) continue;
    return fmt::format("the largest sizes of {} ({})", compared.name, compared.source);
  }
  return "";
}

std::string indistinct_text(std::vector<std::string> labels, double scatter) {
  constexpr std::size_t most_named = 6;
  const std::size_t count = labels.size();
  labels.resize(std::min(count, most_named));
  if (count > most_named) labels.push_back(fmt::format("{} more", count - most_named));
  return fmt::format(
      "The logs cannot tell these apart: {}. None is clearly nearer to them, given their scatter "
      "of {:.1f}%. Measure other collectives, larger sizes or other numbers of nodes.",
      joined(labels, "; "), 100 * scatter);
}

}  // namespace

Ranking rank_hypotheses(std::vector<Hypothesis> hypotheses) {
  for (Hypothesis& each : hypotheses) each.misfit = each.cases.empty() ? 0 : misfit_of(each.cases);
  std::ranges::stable_sort(hypotheses, is_better);
  Ranking ranking{with_best_seeds(hypotheses)};
  const Hypothesis& best = ranking.hypotheses.front();
  if (best.cases.empty()) throw Unreachable("no variant could have run the logs: " + best.cut_off);

  const std::vector<double> best_misses = misses_of(best.cases);
  // The standard deviation of normal noise, from the median of its sizes.
  ranking.scatter = std::max(1.4826 * median_of(best_misses), least_scatter);
  if (const std::string where = where_it_misses(best); !where.empty()) {
    ranking.verdict = fmt::format(
        "None of these explains the logs. The nearest, {}, is off by over a factor of {} at {}. "
        "Try other faults or places, or a profile fitted on healthy nodes.",
        best.label(), usual_miss, where);
    ranking.warnings = {{"unexplained", ranking.verdict}};
    return ranking;
  }
  std::vector<std::string> plausible;
  for (Hypothesis& each : ranking.hypotheses) {
    each.plausible =
        !each.cases.empty() && !clearly_beats(best_misses, misses_of(each.cases), ranking.scatter);
    if (each.plausible) plausible.push_back(each.label());
  }
  if (plausible.size() == 1) {
    ranking.verdict = best.label() + " explains the logs, and clearly better than the others.";
  } else {
    ranking.verdict = indistinct_text(plausible, ranking.scatter);
    ranking.warnings = {{"indistinct", ranking.verdict}};
  }
  return ranking;
}

}  // namespace fabricsim
