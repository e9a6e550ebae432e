#include "study/analysis/baseline.hpp"

#include <map>
#include <set>

#include "core/names.hpp"
#include "study/analysis/comparison.hpp"
#include "study/analysis/fabric_choice.hpp"
#include "study/analysis/races.hpp"

namespace fabricsim {
namespace {

std::optional<double> saving(double own, double baseline) {
  return baseline > 0 ? std::optional(1 - own / baseline) : std::nullopt;
}

}  // namespace

std::vector<AgainstBaseline> against_baseline(std::span<const Result> results,
                                              const std::string& baseline) {
  std::vector<AgainstBaseline> compared(results.size());
  if (has_mixed_costs(results)) {
    const std::vector<bool> mixed = find_contests(results).other_costs;
    for (std::size_t row = 0; row < results.size(); ++row) compared[row].other_costs = mixed[row];
  }
  if (baseline.empty()) return compared;
  std::map<std::string, const Result*> bases;
  for (const Result& result : results) {
    if (result.variant == baseline) bases.emplace(values_key(result.params), &result);
  }
  for (std::size_t row = 0; row < results.size(); ++row) {
    const Result& own = results[row];
    const auto found = bases.find(values_key(own.params));
    if (found == bases.end()) continue;
    const Result& base = *found->second;
    if (!own.timing || !own.subject || !base.timing || !base.subject) continue;
    if (costs_of(own) != costs_of(base)) {
      compared[row].other_costs = true;
    } else if (own.timing->time > Duration()) {
      compared[row].speedup = base.timing->time / own.timing->time;
    }
    compared[row].cost_saving = saving(own.subject->cost_usd, base.subject->cost_usd);
    compared[row].power_saving = saving(own.subject->power_w, base.subject->power_w);
    compared[row].other_work = !same_work(own, base);
  }
  return compared;
}

void RatioRange::add(double ratio) {
  least = std::min(least, ratio);
  most = std::max(most, ratio);
}

std::vector<VariantRatios> variant_ratios(const Grid& grid, const std::string& baseline) {
  if (baseline.empty() || grid.factors().empty() || !grid.factors()[0].is_variant()) return {};
  const auto is_swept = [](const Factor& of) { return !of.is_variant() && !of.is_seed(); };
  const std::vector<Race> races = hold_races(grid, is_swept, &Factor::is_variant);
  std::vector<VariantRatios> variants;
  for (const Param& level : grid.factors()[0].levels) {
    variants.push_back({.variant = level.text, .points = races.size()});
  }
  const auto ratios_of = [&](const Entrant& entrant) -> VariantRatios& {
    return variants[entrant.rival.levels[0]];
  };
  for (const Race& race : races) {
    const auto base = std::ranges::find(race.finished, baseline,
                                        [&](const Entrant& of) { return ratios_of(of).variant; });
    if (base == race.finished.end() || base->time == Duration()) continue;
    for (const Entrant& entrant : race.finished) {
      const Result& own = run_of(grid, entrant);
      if (&entrant == &*base || !same_work(own, run_of(grid, *base))) continue;
      if (costs_of(own) != costs_of(run_of(grid, *base))) continue;
      VariantRatios& ratios = ratios_of(entrant);
      ++ratios.compared;
      ratios.time.add(entrant.time / base->time);
      if (cost_of(grid, *base) > 0) ratios.cost.add(cost_of(grid, entrant) / cost_of(grid, *base));
    }
  }
  std::erase_if(variants, [](const VariantRatios& ratios) { return ratios.compared == 0; });
  return variants;
}

Warnings warnings_of(const Result& result, const AgainstBaseline& compared) {
  Warnings warnings = result.warnings;
  if (!result.timing) return warnings;
  const std::vector<std::string>& unfitted = result.timing->unfitted;
  if (!unfitted.empty()) {
    const std::vector<std::string_view> tiers(unfitted.begin(), unfitted.end());
    warnings.push_back({"unfitted", "the profile never measured the " + list_names(tiers, "and") +
                                        " links, so their stated rates are taken on trust"});
  }
  std::vector<std::string> untimed;
  for (const Candidate& candidate : result.candidates) {
    if (is_settled(candidate.status)) continue;
    untimed.push_back(with_inter_node(candidate.algorithm, candidate.inter_node));
  }
  if (!untimed.empty()) {
    warnings.push_back(
        {"untimed-candidates",
         list_names(std::vector<std::string_view>(untimed.begin(), untimed.end()), "and") +
             " could not be simulated, and may be faster than the algorithm chosen"});
  }
  if (compared.other_work) {
    warnings.push_back(
        {"other-work", "the baseline does other work, so a speed-up over it would mean nothing"});
  }
  if (compared.other_costs) {
    warnings.push_back(
        {"other-costs",
         "only some of the rivals pay the library's costs, so there is no winner, and no speed-up "
         "between unlike costs; to compare them, set model.costs: library"});
  }
  return warnings;
}

std::string warning_codes(const Warnings& warnings, std::string_view joint) {
  std::set<std::string> seen;
  return joined(warnings, joint,
                [&](const Warning& of) { return seen.insert(of.code).second ? of.code : ""; });
}

}  // namespace fabricsim
