
#include <fmt/core.h>

#include "core/format.hpp"
#include "report/page/findings.hpp"
#include "report/text/figures.hpp"

namespace fabricsim {
namespace {

constexpr std::size_t most_points_named = 5;

/// "a; b; c; and more."
template <class Points, class Label>
std::string some_points(const Points& points, Label label) {
  const auto named = std::span(points).first(std::min(most_points_named, points.size()));
  return joined(named, "; ", label) + (points.size() > named.size() ? "; and more." : ".");
}

std::string unfinished_text(std::span<const Result> results, Status status) {
  std::vector<const Result*> runs;
  for (const Result& result : results) {
    if (result.status == status) runs.push_back(&result);
  }
  if (runs.empty()) return "";
  const auto label = [](const Result* run) { return point_label(run->variant, run->params); };
  if (label(runs[0]).empty()) return "The run did not finish: " + runs[0]->message;
  return fmt::format("{} of {} {}: {} {}: {}", grouped(runs.size()), counted(results.size(), "run"),
                     name_of(status), some_points(runs, label),
                     runs.size() == 1 ? "The cause" : "The first one's cause", runs[0]->message);
}

std::string approximate_text(std::span<const Result> results) {
  const std::size_t count = std::ranges::count_if(
      results, [](const Result& result) { return result.timing && result.timing->approximate; });
  if (count == 0) return "";
  return "The engine approximated " + counted(count, "run") + ", within model.tolerance.";
}

std::string unlike_scale_text(const Grid& grid, const std::vector<Race>& races) {
  const auto scale = [&](const Entrant& entrant) {
    const Subject subject = run_of(grid, entrant).subject.value_or(Subject());
    return std::pair(subject.ranks, subject.gpus);
  };
  const auto text = [&](const Entrant& entrant) {
    const auto [ranks, gpus] = scale(entrant);
    return fmt::format("{} runs {} on {}", label_of(grid, entrant.rival), counted(ranks, "rank"),
                       counted(gpus, "GPU"));
  };
  for (const Race& race : races) {
    if (race.finished.empty()) continue;
    const auto [least, most] = std::ranges::minmax(race.finished, {}, scale);
    if (scale(least) == scale(most)) continue;
    return "The rivals differ in scale: " + text(least) + ", and " + text(most) + ".";
  }
  return "";
}

std::string seeds_text(const Grid& grid) {
  const auto seed = std::ranges::find_if(grid.factors(), &Factor::is_seed);
  if (seed == grid.factors().end()) return "";
  return fmt::format("Winners and slowdowns go by the median of {}, all of which must finish.",
                     counted(seed->levels.size(), "seed"));
}

std::string unlike_work_text(const Grid& grid) {
  const std::vector<Factor>& factors = grid.factors();
  if (factors.empty() || !factors[0].is_variant() || !factors[0].sets_problem()) return "";
  return "Some variants do different work, so variants are not ranked against each other.";
}

std::string doubt_rule_text(const std::vector<Race>& races) {
  const std::size_t doubtful = std::ranges::count_if(races, &Race::in_doubt);
  if (doubtful == 0) return "";
  return fmt::format(
      "The winner is within doubt in {} of {}: of it and a slower rival, one's range holds the "
      "other's time, so the model's own error could reverse them.",
      grouped(doubtful), counted(races.size(), "comparison"));
}

}  // namespace

std::string missing_points_text(const StoredStudy& stored) {
  if (stored.missing.empty()) return "";
  if (stored.study.size() == 1) return "The scenario's only point is missing.";
  const auto label = [&](std::size_t index) {
    return point_label(stored.study.variant(index), stored.study.params(index));
  };
  return fmt::format("{} of {} missing: {}", grouped(stored.missing.size()),
                     counted(stored.study.size(), "point"), some_points(stored.missing, label));
}

Sentences describe_gaps(const StoredStudy& stored) {
  Sentences texts = {missing_points_text(stored)};
  for (const Status status : {Status::unreachable, Status::refused, Status::failed}) {
    texts.push_back(unfinished_text(stored.results, status));
  }
  std::erase(texts, "");
  return texts;
}

Sentences describe_caveats(const Grid& grid, const std::vector<Race>& races) {
  Sentences texts = {doubt_rule_text(races), unlike_work_text(grid), unlike_scale_text(grid, races),
                     races.empty() ? "" : seeds_text(grid), approximate_text(grid.results())};
  std::erase(texts, "");
  return texts;
}

}  // namespace fabricsim
