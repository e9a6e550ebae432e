#include <string>

#include <fmt/core.h>

#include "core/format.hpp"
#include "study/results/result.hpp"

namespace fabricsim {

std::string range_text(const std::optional<TimeRange>& range) {
  if (!range) return "";
  const auto text = [](Duration time) {
    return to_text(Duration(std::stod(fmt::format("{:.2e}", time.seconds()))));
  };
  std::string low = text(range->low);
  const std::string high = text(range->high);
  if (high.ends_with(low.substr(low.find(' ')))) low.erase(low.find(' '));
  return low + " to " + high;
}

}  // namespace fabricsim
