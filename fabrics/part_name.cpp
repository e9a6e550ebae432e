#include <charconv>
#include <string>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "fabrics/topology.hpp"

namespace fabricsim {

std::optional<std::vector<std::uint64_t>> match_name(std::string_view name, std::string_view form) {
  std::string plain = lower_case(name);
  std::erase(plain, ' ');
  const char* next = plain.data();
  const char* const end = next + plain.size();
  std::vector<std::uint64_t> numbers;
  for (const char expected : form) {
    if (expected == '#') {
      const auto [rest, error] = std::from_chars(next, end, numbers.emplace_back());
      if (error != std::errc()) return std::nullopt;
      next = rest;
    } else if (next == end || *next++ != expected) {
      return std::nullopt;
    }
  }
  if (next != end) return std::nullopt;
  return numbers;
}

std::uint32_t existing(std::string_view part, std::uint64_t index, std::uint64_t count) {
  if (index < count) return static_cast<std::uint32_t>(index);
  const std::string range = count == 0   ? "this fabric has none"
                            : count == 1 ? fmt::format("the only one is {}0", part)
                                         : fmt::format("use {0}0 to {0}{1}", part, count - 1);
  throw InputError(fmt::format("there is no {}{}", part, index), range);
}

void reject_name(std::string_view kind, std::string_view name, std::string_view forms) {
  throw InputError(fmt::format("{} names no {} of this fabric", in_quotes(name), kind),
                   std::string(forms));
}

}  // namespace fabricsim
