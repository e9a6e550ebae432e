#include <cmath>

#include <fmt/core.h>

#include "core/format.hpp"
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

}  // namespace

std::string progress_line(const Progress& progress, Duration elapsed) {
  constexpr std::size_t cells = 20;
  const auto total = static_cast<double>(std::max<std::size_t>(progress.total, 1));
  const double done = std::min(total, static_cast<double>(progress.finished) + progress.under_way);
  const double done_now = done - static_cast<double>(progress.reused);
  std::string bar(static_cast<std::size_t>(cells * done / total), '#');
  bar.resize(cells, '-');
  return fmt::format(
      "[{}] {:3.0f}%  {} of {}{}", bar, std::floor(100 * done / total), grouped(progress.finished),
      counted(progress.total, "run"),
      done_now > 0 ? ", " + rough_time(elapsed * (total - done) / done_now) + " left" : "");
}

}  // namespace fabricsim
