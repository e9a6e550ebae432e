#include "hwprobe/topology/index_list.hpp"

#include <cctype>
#include <set>
#include <sstream>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/names.hpp"

namespace fabricsim {

std::vector<int> parse_index_list(std::string_view text) {
  constexpr int largest = 65535;
  const auto refusal = [&] {
    return InputError(fmt::format("found {}; expected distinct numbers up to {}, such as 0-3,8",
                                  in_quotes(text), largest));
  };
  std::istringstream rest{std::string(text)};
  const auto next = [&] { return (rest >> std::ws).peek(); };
  const auto skip = [&](char mark) { return next() == mark && rest.ignore(); };
  const auto number = [&] {
    int value = 0;
    if (std::isdigit(next()) == 0 || !(rest >> value) || value > largest) throw refusal();
    return value;
  };
  std::set<int> indices;
  do {
    const int first = number();
    const int last = skip('-') ? number() : first;
    if (last < first) throw refusal();
    for (int index = first; index <= last; ++index) {
      if (!indices.insert(index).second) throw refusal();
    }
  } while (skip(','));
  if (!rest.eof()) throw refusal();
  return {indices.begin(), indices.end()};
}

std::string index_list_text(const std::vector<int>& indices) {
  std::string text;
  for (const std::vector<int>& run : consecutive_runs(indices)) {
    text += fmt::format("{}{}", text.empty() ? "" : ",", run.front());
    if (run.size() > 1) text += fmt::format("-{}", run.back());
  }
  return text;
}

std::vector<std::vector<int>> consecutive_runs(const std::vector<int>& indices) {
  std::vector<std::vector<int>> runs;
  for (const int index : indices) {
    if (runs.empty() || runs.back().back() + 1 != index) runs.emplace_back();
    runs.back().push_back(index);
  }
  return runs;
}

}  // namespace fabricsim
