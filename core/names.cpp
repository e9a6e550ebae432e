#include "core/names.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace fabricsim {
namespace {

std::string folded_name(std::string_view name) {
  std::string folded = lower_case(name);
  std::erase_if(folded, [](char c) { return contains("-_ ", c); });
  return folded;
}

/// The fewest insertions, deletions, changes and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector distance(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& best = distance[i][j];
      best = std::max(i, j);
      if (i == 0 || j == 0) continue;
      best = std::min({distance[i - 1][j] + 1, distance[i][j - 1] + 1,
                       distance[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        best = std::min(best, distance[i - 2][j - 2] + 1);
      }
    }
  }
  return distance[a.size()][b.size()];
}

}  // namespace

bool same_name(std::string_view a, std::string_view b) { return folded_name(a) == folded_name(b); }

std::optional<std::size_t> find_name(std::string_view text, Names names) {
  const std::string folded = folded_name(text);
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (folded == folded_name(names[index])) return index;
  }
  return std::nullopt;
}

std::optional<std::string_view> nearest_name(std::string_view text, Names names) {
  constexpr std::size_t longest_slip = 64;
  const std::string typed = folded_name(text.substr(0, longest_slip));
  std::optional<std::string_view> nearest;
  std::size_t least = typed.size() / 3 + 1;
  for (const std::string_view name : names) {
    const std::size_t distance = edit_distance(typed, folded_name(name.substr(0, longest_slip)));
    if (distance < least) {
      least = distance;
      nearest = name;
    }
  }
  if (nearest || typed.size() < 3) return nearest;
  const auto abbreviated = std::ranges::find_if(
      names, [&](std::string_view name) { return folded_name(name).starts_with(typed); });
  return abbreviated == names.end() ? std::nullopt : std::optional(*abbreviated);
}

std::string list_names(Names names, std::string_view last_joint) {
  std::string list;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (index > 0) list += index + 1 < names.size() ? ", " : " " + std::string(last_joint) + " ";
    list += names[index];
  }
  return list;
}

std::size_t choose_name(std::string_view text, Names names) {
  if (const auto index = find_name(text, names)) return *index;
  const auto nearest = nearest_name(text, names);
  throw InputError(in_quotes(text) + " is not known; " +
                   (nearest ? "did you mean " + std::string(*nearest) + "? Use " : "use ") +
                   list_names(names));
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 60;
  if (text.size() <= longest) return '"' + printable(text) + '"';
  std::size_t end = longest;
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;  // Keeps a UTF-8 character whole
  return '"' + printable(text.substr(0, end)) + "...\"";
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(
      shown, [](char c) { return std::iscntrl(static_cast<unsigned char>(c)) != 0; }, ' ');
  return shown;
}

}  // namespace fabricsim
