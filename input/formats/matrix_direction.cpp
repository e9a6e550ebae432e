#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "core/names.hpp"
#include "core/text.hpp"
#include "input/formats/matrix_parts.hpp"

// A text is judged by its outline, which has a letter for each word that bears on direction.
namespace fabricsim {
namespace {

constexpr std::array<std::pair<char, std::string_view>, 11> outline_letters = {{
    {'R', " row rows "},
    {'C', " column columns col cols "},
    {'s', " src source sources sender senders send sends sending tx origin producer "},
    {'r',
     " dst dest destination destinations receiver receivers receive receives receiving recv "
     "rx targets recipient recipients consumer "},
    {'p', " sent "},
    {'q', " received incoming inbound "},
    {'f', " from "},  // This and the next have other uses too
    {'t', " to target "},
    {'x', " transpose transposed "},
    {'n', " not "},
    {'_',
     " a an the is are in each every per by index rank ranks gpu gpus node nodes "},  // Skipped
}};

/// Other words and numbers are dots.
std::string outline_of(const std::string& text) {
  std::vector<std::string> words;
  char last = ' ';
  for (const char letter : text) {
    // "dstRank" is two words.
    const bool goes_on =
        is_letter(letter) && is_letter(last) && (!is_capital(letter) || is_capital(last));
    if (is_letter(letter) || is_digit(letter)) {
      if (!goes_on) words.emplace_back();
      words.back() += lower_case({&letter, 1});
    }
    last = letter;
  }
  words.emplace_back();
  std::map<std::string, char> indices;  // As in "row r" or "m[i][j]"
  std::string outline;
  for (std::size_t at = 0; at + 1 < words.size(); ++at) {
    const std::string& word = words[at];
    const std::string& next = words[at + 1];
    if (word == "i" && next == "j") indices.insert({{"i", 'R'}, {"j", 'C'}});
    char letter = indices.contains(word) ? indices[word] : '.';
    for (const auto& [each, list] : outline_letters) {
      if (contains(list, " " + word + " ")) letter = each;
    }
    if (word == "to" && at > 0 && words[at - 1] == next) letter = '.';  // "all-to-all"
    if ((letter == 'R' || letter == 'C') && word.size() > 1 && next.size() == 1 && next[0] > 'a')
      indices[next] = letter;
    if (letter != '_' && !outline.ends_with(letter)) outline += letter;
  }
  return outline;
}

/// With 's' for every sender and 'r' for every receiver. "Sent to" leads to a receiver.
std::string with_plain_ends(std::string outline) {
  for (const char* passive : {"pt", "qf"}) {
    for (std::size_t at = 0; (at = outline.find(passive)) != outline.npos;) outline.erase(at, 1);
  }
  for (char& letter : outline) {
    if (letter == 'p' || letter == 'f') letter = 's';
    if (letter == 'q' || letter == 't') letter = 'r';
  }
  return outline;
}

std::string only_letters(std::string outline, std::string_view kept) {
  std::erase_if(outline, [&](char letter) { return !contains(kept, letter); });
  return outline;
}

std::string ends_named_in(const std::string& text) {
  return only_letters(with_plain_ends(outline_of(text)), "sr");
}

enum class RowsAre : std::uint8_t { unstated, unclear, senders, receivers };

RowsAre rows_by_note(const std::string& note) {
  using enum RowsAre;
  const std::string outline = outline_of(note);
  const std::string plain = with_plain_ends(outline);
  const bool sending = contains(plain, "Rs", "sR") && contains(plain, "Cr", "rC");
  const bool receiving = contains(plain, "Rr", "rR") && contains(plain, "Cs", "sC");
  if (sending != receiving) return sending ? senders : receivers;

  if (contains(outline, "CR") ? contains(note, "->", "→")
                              : contains(outline, "RC") && contains(note, "<-", "←"))
    return unclear;
  const std::string ends = only_letters(outline, "srpq");
  if (!contains(outline, 'R', 'C')) {
    const bool reversed =
        ends.starts_with('r') || ends.starts_with('q') || contains(outline, "ts", "tf");
    return reversed || contains(outline, 'x') ? unclear : unstated;
  }
  if (!contains(outline, 'R') || !contains(outline, 'C')) {
    if (contains(outline, "Rs", "Cr") && !contains(outline, "Rsr", "Crs")) return senders;
    if (contains(outline, "Rr", "Cs") && !contains(outline, "Rrs", "Csr")) return receivers;
    if (outline.ends_with("R.st") && contains(note, "to each", "to every")) return unstated;
    // As in "each row has the bytes sent by one rank".
    if (!contains(plain, 'x', 'n') && (!contains(plain, 'C', 'r') || !contains(plain, 'R', 's')))
      return unstated;
  }
  const bool beside = contains(plain, "Rs", "sR", "Cr", "rC", "Rr", "rR", "Cs", "sC", 'x');
  return beside || !ends.empty() ? unclear : unstated;
}

RowsAre rows_by_corner(const std::string& corner) {
  using enum RowsAre;
  const std::string outline = outline_of(corner);
  if (contains(outline, 'R', 'C', 'x')) return rows_by_note(corner);
  const std::string sides = with_plain_ends(only_letters(outline, "srft"));
  if (sides == "sr") return senders;
  if (sides == "rs" || only_letters(outline, "srpqft") == "qf") return receivers;
  // One end alone may head either side, unless it follows a backslash.
  const std::string ends = only_letters(outline, "srpqft");
  if (ends.empty()) return unstated;
  const std::size_t slash = corner.find('\\');
  const bool of_columns = ends[0] != 'p' && ends[0] != 'q' && slash != corner.npos &&
                          ends_named_in(corner.substr(0, slash)).empty();
  return (with_plain_ends(ends.substr(0, 1)) == "s") != of_columns ? unstated : unclear;
}

}  // namespace

bool rows_are_receivers(const MatrixSheet& sheet) {
  using enum RowsAre;
  std::map<RowsAre, std::string> said = {{rows_by_corner(sheet.corner), sheet.corner}};
  for (const std::string& note : sheet.notes) said.emplace(rows_by_note(note), note);
  const std::string row = sheet.row_labels.empty() ? "" : sheet.row_labels[0];
  const std::string column = sheet.column_labels.empty() ? "" : sheet.column_labels[0];
  const std::string row_end = ends_named_in(row).substr(0, 1);
  const std::string column_end = ends_named_in(column).substr(0, 1);
  if (row_end != column_end) {
    said.emplace(row_end == "r" || column_end == "s" ? receivers : senders,
                 row_end.empty() ? column : row);
  }
  if (said.contains(senders) && said.contains(receivers)) {
    throw matrix_question(
        fmt::format("{} makes the rows senders, but {} makes them receivers: which is right?",
                    in_quotes(said[senders]), in_quotes(said[receivers])),
        "remove the other");
  }
  if (said.contains(unclear) && !said.contains(senders) && !said.contains(receivers)) {
    throw matrix_question(
        fmt::format("the file says {}: are the rows the receivers?", in_quotes(said[unclear])),
        R"(add a line "# rows are senders" or "# rows are receivers", or write src\dst or dst\src in the corner)");
  }
  return said.contains(receivers);
}

bool heads_list_of_pairs(const std::vector<std::string>& labels) {
  std::set<std::string> ends;
  for (const std::string& label : labels) {
    if (!has_digit(label)) ends.insert(ends_named_in(label));
  }
  return ends.contains("s") && ends.contains("r");
}

}  // namespace fabricsim
