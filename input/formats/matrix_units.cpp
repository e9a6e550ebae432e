#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "core/names.hpp"
#include "core/text.hpp"
#include "input/formats/matrix_parts.hpp"

namespace fabricsim {
namespace {

constexpr std::array<std::string_view, 4> unit_introductions = {"in", "en", "unit", "units"};

/// A run of letters, and what stands around it.
struct PlacedWord {
  std::size_t at = 0;
  std::string text;
  bool after_number = false;  ///< As in "an 80 GB card"
  bool introduced = false;    ///< By a bracket, "in" or "unit"
  bool per_second = false;
};

std::vector<PlacedWord> placed_words(const std::string& text) {
  std::vector<PlacedWord> words;
  for (auto start = text.begin();
       (start = std::find_if(start, text.end(), is_letter)) != text.end();) {
    const auto end = std::find_if_not(start, text.end(), is_letter);
    const auto at = static_cast<std::size_t>(start - text.begin());
    const std::size_t last = at == 0 ? text.npos : text.find_last_not_of(' ', at - 1);
    const char before = last == text.npos ? ' ' : text[last];
    const std::string_view rest(end, text.end());
    // "GB200" is a name.
    if (rest.empty() || !is_digit(rest.front())) {
      words.push_back({at, std::string(start, end), is_digit(before),
                       before == '(' || before == '[' ||
                           (!is_digit(before) && !words.empty() &&
                            find_name(words.back().text, unit_introductions)),
                       rest.starts_with("/s") && !rest.starts_with("/st")});
    }
    start = end;
  }
  return words;
}

/// "MiB", "MB", "MBytes" or "megabytes"; but "Mb" may be bits, and a bare "B" a name.
std::optional<Bytes> unit_of_word(const PlacedWord& word) {
  constexpr std::array<std::array<std::string_view, 4>, 4> prefixes = {
      {{"k", "kilo", "ki", "kibi"},
       {"m", "mega", "mi", "mebi"},
       {"g", "giga", "gi", "gibi"},
       {"t", "tera", "ti", "tebi"}}};
  std::string prefix = lower_case(word.text);
  if (prefix.ends_with("bytes")) prefix.pop_back();
  if (prefix.ends_with("byte")) {
    prefix.resize(prefix.size() - 4);
  } else if (word.text.ends_with('B') ? word.text != "B" || word.introduced
                                      : prefix.ends_with("ib")) {
    prefix.pop_back();
  } else {
    return std::nullopt;
  }
  if (prefix.empty()) return 1_B;
  for (std::size_t power = 0; power < prefixes.size(); ++power) {
    if (const auto index = find_name(prefix, prefixes[power])) {
      return Bytes(std::pow(*index < 2 ? 1000 : 1024, power + 1));
    }
  }
  return std::nullopt;
}

/// Bits, rates and multipliers, which no unit beside them sets right.
constexpr std::array<std::string_view, 20> other_measures = {
    "kb",   "mb",   "gb",    "tb",    "bit",       "bits",     "kbit",
    "mbit", "gbit", "kbits", "mbits", "gbits",     "megabits", "gigabits",
    "bps",  "kbps", "mbps",  "gbps",  "thousands", "millions"};

/// Multipliers and foreign units, which in a note may be prose.
constexpr std::array<std::string_view, 18> scale_words = {
    "hundred", "hundreds", "thousand", "million", "billion", "billions", "tsd", "mio", "mrd",
    "mn",      "bn",       "kilo",     "mega",    "giga",    "ko",       "mo",  "kio", "gio"};

/// Things that are counted, and letters that may be prefixes.
constexpr std::array<std::string_view, 17> counted_things = {
    "tokens",  "elements",   "floats", "packets", "messages", "pages",
    "percent", "percentage", "pct",    "share",   "shares",   "fraction",
    "ratio",   "count",      "k",      "m",       "g"};

/// Not as in "50% load", or the sign that starts a comment in MATLAB.
bool names_percent(const std::string& text, MatrixText place) {
  const std::size_t at = text.find('%');
  if (at == text.npos) return false;
  if (at == 0) return place != MatrixText::note || text == "%" || text.starts_with("% of");
  const std::size_t before = text.find_last_not_of(" %", at);
  return before != text.npos && !is_digit(text[before]);
}

}  // namespace

std::optional<Bytes> take_unit(std::string& text, MatrixText place) {
  const auto ask = [&] {
    throw matrix_question(fmt::format("what unit does {} give the sizes?", in_quotes(text)),
                          "name one such as bytes, MiB or MB there, or give each cell its own");
  };
  const std::vector<PlacedWord> words = placed_words(text);
  std::optional<Bytes> unit;
  const PlacedWord* unit_word = nullptr;
  bool counts = names_percent(text, place);
  if (counts && place == MatrixText::corner) ask();
  for (const PlacedWord& word : words) {
    // A label may be a host's name, so its unit must be marked or come last.
    if (place == MatrixText::label && !word.introduced && &word != &words.back()) continue;
    if (place == MatrixText::note && word.after_number) continue;
    const std::optional<Bytes> named = unit_of_word(word);
    if (!named) {
      if (find_name(word.text, other_measures) && (place != MatrixText::label || word.introduced))
        ask();
      const bool marked = word.introduced || place == MatrixText::corner;
      const bool before_unit = &word != &words.back() && unit_of_word((&word)[1]);
      if ((find_name(word.text, scale_words) || word.text == "Go") && (marked || before_unit))
        ask();
      counts = counts || (find_name(word.text, counted_things) && marked);
      continue;
    }
    if (word.per_second || (place == MatrixText::corner && word.after_number)) ask();
    // In the middle of a note, "TB" may be someone's initials.
    const bool stray = !word.introduced && word.text.size() == 2 && &word != &words.front();
    if (place == MatrixText::note && stray) ask();
    // In "bytes sent, in MiB" the first word only says what is counted.
    if (unit && *unit != *named && *unit != 1_B && *named != 1_B) ask();
    if (!unit || *named != 1_B) {
      unit = named;
      unit_word = &word;
    }
  }
  // As in "in 1000 KB" or "units of 4 KiB".
  for (std::size_t at = 1; !unit && place == MatrixText::note && at < words.size(); ++at) {
    const PlacedWord& before = words[at - 1];
    const bool introduces =
        find_name(before.text, unit_introductions) || (before.text == "of" && before.introduced);
    if (introduces && words[at].after_number && unit_of_word(words[at])) ask();
  }
  const bool scaled = place != MatrixText::label &&
                      contains(text, "x10", "x 10", "×", "1e3", "1e6", "1e9", "10^", "2^");
  if ((counts && unit.value_or(1_B) == 1_B) || (scaled && (unit || place == MatrixText::corner)))
    ask();
  if (unit_word != nullptr) text.erase(unit_word->at, unit_word->text.size());
  return unit;
}

}  // namespace fabricsim
