#pragma once

#include <concepts>
#include <string>

#include "core/units.hpp"

namespace fabricsim {

/// Rounded to a whole number, with thousands set apart: "4,096".
[[nodiscard]] std::string grouped(double count);
[[nodiscard]] std::string grouped(std::integral auto count) {
  return grouped(static_cast<double>(count));
}

/// Four significant digits and a unit: "1.5 MiB", "42.4 ms", "50 GB/s".
[[nodiscard]] std::string to_text(Bytes size);
[[nodiscard]] std::string to_text(Duration time);
[[nodiscard]] std::string to_text(Bandwidth rate);

}  // namespace fabricsim
