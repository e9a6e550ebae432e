#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/lists.hpp"
#include "report/text/figures.hpp"
#include "report/text/outputs.hpp"

namespace fabricsim {
namespace {

std::string rough_time(Duration time) {
  const double seconds = time.seconds();
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

double runs_done(const Progress& progress) {
  return std::min(static_cast<double>(progress.total),
                  static_cast<double>(progress.finished) + progress.under_way);
}

std::optional<Duration> time_left(const Progress& progress, Duration elapsed) {
  const double done_now = runs_done(progress) - static_cast<double>(progress.reused);
  if (done_now <= 0) return std::nullopt;
  return elapsed * (static_cast<double>(progress.total) - runs_done(progress)) / done_now;
}

}  // namespace

std::string progress_line(const Progress& progress, Duration elapsed) {
  constexpr std::size_t cells = 20;
  const auto total = static_cast<double>(std::max<std::size_t>(progress.total, 1));
  const double done = runs_done(progress);
  std::string bar(static_cast<std::size_t>(cells * done / total), '#');
  bar.resize(cells, '-');
  const std::optional<Duration> left = time_left(progress, elapsed);
  return fmt::format("[{}] {:3.0f}%  {} of {}{}", bar, std::floor(100 * done / total),
                     grouped(progress.finished), counted(progress.total, "run"),
                     left ? ", " + rough_time(*left) + " left" : "");
}

std::optional<std::string> long_run_notice(const Progress& progress, Duration elapsed) {
  const std::optional<Duration> left = time_left(progress, elapsed);
  if (elapsed < 10_s || !left || *left < 20_s) return std::nullopt;
  return fmt::format("this should take about {} more; --progress reports as it goes",
                     rough_time(*left));
}

std::string check_text(const Study& study, const StudyCheck& check) {
  const std::array faults = {
      check.invalid > 0 ? counted(check.invalid, "invalid one") : "",
      check.refused > 0 ? grouped(check.refused) + " too large or beyond the engine" : ""};
  std::string text =
      fmt::format("{}: {}, {}\n", printable(study.name()), counted(study.size(), "run"),
                  check.errors.empty() ? "no errors" : joined(faults, ", "));
  std::vector<RunCost> costs = check.costs;
  const Duration total = sum_of(costs, &RunCost::cpu_time);
  if (total < 1_s) return text;
  text += fmt::format("Expect roughly {} of CPU time, and up to {} for a run\n", rough_time(total),
                      to_text(std::ranges::max(costs, {}, &RunCost::memory).memory));

  constexpr std::size_t most_listed = 10;
  std::erase_if(costs, [](const RunCost& cost) { return cost.cpu_time < 1_s; });
  std::ranges::stable_sort(costs, std::greater(), &RunCost::cpu_time);
  for (std::size_t place = 0; study.size() > 1 && place < std::min(costs.size(), most_listed);
       ++place) {
    const auto& [point, cpu_time, memory] = costs[place];
    text += fmt::format("  {:>7} {:>10}  {}\n", rough_time(cpu_time), to_text(memory),
                        point_label(study.variant(point), study.params(point)));
  }
  return text;
}

}  // namespace fabricsim
