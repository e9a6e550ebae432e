#pragma once

#include <string>
#include <string_view>

namespace fabricsim {

// Only ASCII counts, whatever the locale.
[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
[[nodiscard]] constexpr bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
[[nodiscard]] constexpr bool is_letter(char c) { return is_capital(c) || (c >= 'a' && c <= 'z'); }

[[nodiscard]] inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = is_capital(c) ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

[[nodiscard]] constexpr bool has_digit(std::string_view text) {
  return text.find_first_of("0123456789") != text.npos;
}

/// Whether any of the parts, each a letter or a text, stands in `text`.
[[nodiscard]] constexpr bool contains(std::string_view text, const auto&... parts) {
  return ((text.find(parts) != text.npos) || ...);
}

}  // namespace fabricsim
