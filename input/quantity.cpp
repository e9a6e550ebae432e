#include "input/quantity.hpp"

#include <charconv>

#include "core/parse.hpp"
#include "core/text.hpp"

namespace fabricsim {

std::string_view unit_of(std::string_view text) {
  double number = 0;
  const char* rest = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  text.remove_prefix(static_cast<std::size_t>(rest - text.data()));
  while (text.starts_with(' ') || text.starts_with('_')) text = unit_of(text.substr(1));
  return text;
}

Dimension dimension_of(std::string_view key, std::string_view text) {
  const std::string_view unit = unit_of(text);
  if (unit.size() == text.size() || key.ends_with("name")) return Dimension::none;
  if (unit.ends_with('%')) return Dimension::share;
  if (unit.starts_with(':')) return Dimension::ratio;
  if (key.ends_with("flops")) return Dimension::flops;
  if (key.ends_with("size") && !contains(key, "groups")) return Dimension::size;
  if (unit.empty()) return Dimension::number;
  if (contains(key, "bandwidth") || key.ends_with("rate") || unit.ends_with("/s")) {
    return Dimension::bandwidth;
  }
  return contains("BKMGT", unit.back()) ? Dimension::size : Dimension::time;
}

double parse_quantity(Dimension dimension, std::string_view text) {
  if (dimension == Dimension::share) return parse_share(text);
  if (dimension == Dimension::ratio) return parse_ratio(text);
  if (dimension == Dimension::size) return parse_bytes(text).count();
  if (dimension == Dimension::time) return parse_duration(text).seconds();
  if (dimension == Dimension::bandwidth) return parse_bandwidth(text).bytes_per_s();
  if (dimension == Dimension::flops) return parse_flops(text);
  return parse_real(text);
}

}  // namespace fabricsim
