
#include <fmt/core.h>

#include "core/format.hpp"
#include "report/page/findings.hpp"
#include "report/text/figures.hpp"
#include "study/analysis/comparison.hpp"

namespace fabricsim {
namespace {

std::string cause_text(const RunTiming& timing) {
  const LinkLoad* const link = timing.limiting_link();
  return link != nullptr ? "the " + link->tier + " links" : std::string(name_of(timing.limited_by));
}

std::string step_text(const TrainingResult& step, Duration time) {
  const DimensionLoad& worst =
      *std::ranges::max_element(step.dimensions, {}, &DimensionLoad::exposed);
  return fmt::format(
      "compute takes {} of the step, the pipeline bubble {} and exposed communication {}{}",
      percent_text(step.compute / time), percent_text(step.bubble / time),
      percent_text(step.exposed() / time),
      worst.exposed > Duration() ? ", with the most from " + worst.name : "");
}

/// "limited by latency; its busiest link, leaf0/up2, is busy 3% of the time".
std::string limit_text(const RunTiming& timing) {
  std::string text = "limited by " + cause_text(timing);
  if (timing.training) return text + ": " + step_text(*timing.training, timing.time);
  if (timing.trace && timing.time > Duration()) {
    const GpuTimes& parts = timing.trace->predicted;
    return fmt::format(
        "{}: on rank {}, compute takes {} of the step, exposed communication {} and idle time {}",
        text, timing.trace->rank, percent_text(parts.compute / timing.time),
        percent_text(parts.exposed / timing.time), percent_text(parts.idle / timing.time));
  }
  if (timing.hottest_links.empty()) return text;
  const LinkLoad& link = timing.hottest_links[0];
  return fmt::format("{}; {}, {}, is busy {} of the time", text,
                     timing.jobs.empty() ? "its busiest link" : "the busiest link of any job",
                     link.link, percent_text(link.utilization));
}

}  // namespace

Sentences describe_limits(const Grid& grid, const std::vector<Race>& races) {
  constexpr std::size_t most_told = 3;
  const std::span<const Result> results = grid.results();
  if (results.size() == 1 && grid.missing().empty()) {
    const std::optional<RunTiming>& timing = results[0].timing;
    return timing ? Sentences{"The run is " + limit_text(*timing) + "."} : Sentences();
  }
  const std::vector<Rows> groups = rows_by_bottleneck(results);
  const std::size_t finished = std::ranges::count(results, Status::ok, &Result::status);
  const char* const run = grid.all_finished() ? "run" : "finished run";
  Sentences texts;
  for (const Rows& rows : std::span(groups).first(std::min(most_told, groups.size()))) {
    const std::string cause = cause_text(results[rows[0]].timing.value_or(RunTiming()));
    const auto positions = mapped(rows, [&](std::size_t row) { return grid.position(row); });
    texts.push_back(rows.size() == finished
                        ? fmt::format("Every {} is limited by {}.", run, cause)
                        : fmt::format("{} of {} {} limited by {}{}.", grouped(rows.size()),
                                      counted(finished, run), rows.size() == 1 ? "is" : "are",
                                      cause, span_text(grid, positions)));
  }
  const auto last = std::find_if(races.rbegin(), races.rend(),
                                 [](const Race& race) { return !race.winners().empty(); });
  if (last == races.rend()) return texts;
  const std::string where = label_of(grid, last->given);
  if (const auto& timing = run_of(grid, last->finished[0]).timing) {
    texts.push_back(fmt::format("{} fastest ({}) is {}.",
                                where.empty() ? "The" : "At " + where + ", the",
                                label_of(grid, last->finished[0].rival), limit_text(*timing)));
  }
  return texts;
}

}  // namespace fabricsim
