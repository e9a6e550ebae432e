#include "input/formats/trace/json_cutter.hpp"

#include <array>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace fabricsim::traces {
namespace {

constexpr bool is_blank(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

/// The characters that can change the depth, or begin or end a string.
constexpr auto is_structural = [] {
  std::array<bool, 256> table{};
  for (const unsigned char mark : std::string_view("\"\\{}[]\n")) table[mark] = true;
  return table;
}();

}  // namespace

std::optional<char> JsonCutter::next() {
  for (; !stream_.at_least(1).empty(); stream_.drop(1)) {
    const char c = stream_.window()[0];
    if (!is_blank(c) && c != ',') return c;
    line_ += c == '\n' ? 1 : 0;
  }
  return std::nullopt;
}

bool JsonCutter::take(char mark) {
  if (next() != mark) return false;
  stream_.drop(1);
  return true;
}

std::string_view JsonCutter::value() {
  const std::optional<char> first = next();
  if (!first) fail_cut_short();
  value_line_ = line_;
  std::size_t end = 0;
  if (!contains("\"{[", *first)) {
    end = stream_.at_least(256).find_first_of(",}] \r\n", 1);
    if (end == std::string_view::npos) fail_cut_short();
  }
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; end == 0;) {
    const std::string_view text = stream_.at_least(at + 1);
    if (at >= text.size()) fail_cut_short();
    for (; at < text.size() && end == 0; ++at) {
      const char c = text[at];
      if (!is_structural[static_cast<unsigned char>(c)]) continue;
      if (c == '\n' && in_string) {
        end = depth > 0 ? end_of_broken(at) : at;
        break;
      }
      if (c == '\n') {
        ++line_;
      } else if (c == '"') {
        in_string = !in_string;
      } else if (c == '\\') {
        ++at;
      } else if (!in_string) {
        c == '{' || c == '[' ? ++depth : --depth;
      }
      if (depth == 0 && !in_string) end = at + 1;
    }
  }
  const std::string_view text = stream_.window().substr(0, end);
  stream_.drop(text.size());
  return text;
}

std::size_t JsonCutter::end_of_broken(std::size_t from) {
  bool starts_line = false;
  for (std::size_t at = from; at < stream_.at_least(at + 1).size(); ++at) {
    const char c = stream_.window()[at];
    if (starts_line && (c == '{' || c == ']')) return at;
    line_ += c == '\n' ? 1 : 0;
    starts_line = c == '\n' || (starts_line && is_blank(c));
  }
  fail_cut_short();
}

void JsonCutter::fail_cut_short() const {
  fail("the JSON is cut short, or a string here is never closed",
       "let the profiler finish writing, and copy the file again");
}

void JsonCutter::fail(const std::string& problem, const std::string& hint) const {
  throw InputError(fmt::format("{}:{}: {}", stream_.name(), value_line_, problem), hint);
}

}  // namespace fabricsim::traces
