#include "core/host_list.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/names.hpp"
#include "core/text.hpp"

namespace fabricsim {
namespace {

constexpr std::size_t longest_host_name = 255;

[[noreturn]] void reject_host_list(std::string_view list, std::string_view problem) {
  throw InputError(fmt::format("the host list {} {}", in_quotes(list), problem));
}

void check_host_count(std::string_view list, std::uint64_t count) {
  if (count > most_hosts) reject_host_list(list, "is over the limit of " + grouped(most_hosts));
}

/// The numbers of "008-011,020".
std::vector<std::string> bracket_numbers(std::string_view list, std::string_view ranges) {
  const auto number = [&](std::string_view digits) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc() || end != digits.end() || digits.size() > 18) {
      reject_host_list(list, "needs numbers in its brackets, as in gpu[01-04,09]");
    }
    return value;
  };
  std::vector<std::string> numbers;
  for (std::size_t start = 0, end = 0; start <= ranges.size(); start = end + 1) {
    end = std::min(ranges.find(',', start), ranges.size());
    const std::string_view range = ranges.substr(start, end - start);
    const std::string_view low = range.substr(0, range.find('-'));
    const std::uint64_t first = number(low);
    const std::uint64_t last = low == range ? first : number(range.substr(low.size() + 1));
    if (last < first) reject_host_list(list, "has a range that runs backwards");
    check_host_count(list, numbers.size() + (last - first) + 1);
    for (std::uint64_t value = first; value <= last; ++value) {
      numbers.push_back(fmt::format("{:0{}}", value, low.size()));
    }
  }
  return numbers;
}

}  // namespace

std::vector<std::string> expand_host_list(std::string_view list) {
  std::vector<std::string> names;
  std::vector<std::string> stems = {""};  // Of the entry being read
  for (std::size_t at = 0; at <= list.size();) {
    const std::size_t stop = std::min(list.find_first_of("[], \t\r\n", at), list.size());
    if (stems.back().size() + (stop - at) > longest_host_name) {
      reject_host_list(list, "has a name of over 255 characters");
    }
    for (std::string& stem : stems) stem += list.substr(at, stop - at);
    at = stop + 1;
    if (stop == list.size() || !contains("[]", list[stop])) {
      check_host_count(list, names.size() + stems.size());
      if (!stems[0].empty()) names.insert(names.end(), stems.begin(), stems.end());
      stems = {""};
      continue;
    }
    const std::size_t close = list.find(']', at);
    if (list[stop] == ']' || close == list.npos) reject_host_list(list, "has an unpaired bracket");
    const std::vector<std::string> numbers = bracket_numbers(list, list.substr(at, close - at));
    check_host_count(list, stems.size() * numbers.size());
    std::vector<std::string> longer;
    for (const std::string& stem : stems) {
      for (const std::string& number : numbers) longer.push_back(stem + number);
    }
    stems = std::move(longer);
    at = close + 1;
  }
  return names;
}

bool natural_less(std::string_view a, std::string_view b) {
  const auto take_number = [](std::string_view& text) {
    std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
    return std::pair(digits.size(), digits);
  };
  std::string_view left = a;
  std::string_view right = b;
  while (!left.empty() && !right.empty()) {
    if (is_digit(left[0]) && is_digit(right[0])) {
      const auto one = take_number(left);
      const auto other = take_number(right);
      if (one != other) return one < other;
      continue;
    }
    if (left[0] != right[0]) return left[0] < right[0];
    left.remove_prefix(1);
    right.remove_prefix(1);
  }
  return left.empty() && right.empty() ? a < b : left.empty();
}

}  // namespace fabricsim
