#include "input/formats/delimited.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "core/text.hpp"

namespace fabricsim {
namespace {

std::string without_padding(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  if (first == text.npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(" \t") - first + 1));
}

/// The first of ";", a tab and "," that the line has outside quotes; else a space if it has one
/// between two figures; else 0.
char separator_in(std::string_view line) {
  std::string bare;
  bool quoted = false;
  for (const char letter : line) {
    quoted ^= letter == '"';
    if (!quoted) bare += letter;
  }
  for (const char separator : {';', '\t', ','}) {
    if (contains(bare, separator)) return separator;
  }
  return has_digit(bare) && contains(without_padding(bare), ' ') ? ' ' : 0;
}

/// Takes Excel's "sep=" line off the text, or else goes by most lines, since some may be notes.
char take_separator(std::string_view& csv) {
  if (csv.size() > 4 && csv.starts_with("sep=")) {
    const char separator = csv[4];
    csv.remove_prefix(5);
    return separator;
  }
  std::map<char, std::size_t> lines;
  char commonest = ',';
  for (std::size_t start = 0, end = 0; start < csv.size(); start = end + 1) {
    end = std::min(csv.find_first_of("\r\n", start), csv.size());
    const char separator = csv[start] == '#' ? '\0' : separator_in(csv.substr(start, end - start));
    if (separator == 0) continue;
    // A tie goes to the later lines, unless those may be prose.
    const std::size_t count = ++lines[separator];
    if (count > lines[commonest] || (count == lines[commonest] && separator != ' '))
      commonest = separator;
  }
  return commonest;
}

std::vector<CsvRow> split_rows(std::string_view csv, char separator, std::size_t most,
                               const std::string& too_large) {
  std::vector<CsvRow> rows(1);
  const auto drop_blank_line = [&rows] {
    if (rows.back().cells.size() == 1 && without_padding(rows.back().cells[0]).empty())
      rows.pop_back();
  };
  std::size_t line = 1;
  bool quoted = false;
  for (std::size_t at = 0; at < csv.size(); ++at) {
    const char letter = csv[at];
    if (csv.substr(at).starts_with("\r\n")) continue;
    const bool ends_line = letter == '\n' || letter == '\r';
    line += ends_line ? 1 : 0;
    if (letter == '"') {
      quoted = !quoted;
    } else if (!quoted && ends_line) {
      drop_blank_line();
      rows.push_back({.line = line});
    } else if (!quoted && letter == separator) {
      if (separator != ' ' || !rows.back().cells.back().empty()) rows.back().cells.emplace_back();
    } else {
      rows.back().cells.back() += letter;
    }
    if (std::max(rows.size(), rows.back().cells.size()) > most)
      throw KeyError(std::to_string(line), too_large);
  }
  if (quoted) throw KeyError(std::to_string(rows.back().line), "a quote is never closed");
  drop_blank_line();
  for (CsvRow& row : rows) std::ranges::transform(row.cells, row.cells.begin(), without_padding);
  return rows;
}

/// Between spaces, "4 MiB" is one cell, and spaces that end the line start none.
void join_units(std::vector<std::string>& cells) {
  std::vector<std::string> joined;
  for (std::string& cell : cells) {
    const bool after_figure = !joined.empty() && is_digit(joined.back().front());
    if (after_figure && cell.size() <= 3 && cell.ends_with('B')) {
      joined.back() += cell;
    } else if (!cell.empty()) {
      joined.push_back(std::move(cell));
    }
  }
  if (joined.empty()) joined.emplace_back();
  cells = std::move(joined);
}

/// Whether `mark` sets thousands apart, as in "1,048,576" or "1.024,5".
bool groups_thousands(std::string_view text, std::string_view mark) {
  const auto digits = [&] { return std::min(text.find_first_not_of("0123456789"), text.size()); };
  if (digits() == 0 || digits() > 3 || text[0] == '0') return false;
  text.remove_prefix(digits());
  if (!text.starts_with(mark)) return false;
  while (text.starts_with(mark)) {
    text.remove_prefix(mark.size());
    if (digits() != 3) return false;
    text.remove_prefix(3);
  }
  return true;
}

}  // namespace

std::string DelimitedText::plain_number(std::string cell) const {
  // Such files may come from a place where the comma is the decimal mark.
  const bool either_mark = separator != ',' && separator != ' ';
  for (const std::string_view mark : {",", ".", " ", "'", "\u00a0", "\u202f"}) {
    if (!groups_thousands(cell, mark) || (mark == "." && !either_mark)) continue;
    const auto points = std::ranges::count(cell, ',') + std::ranges::count(cell, '.');
    if (either_mark && points == 1 && (mark == "," || mark == ".")) {
      throw InputError(in_quotes(cell) + " could be read two ways",
                       "save without thousands separators");
    }
    for (std::size_t at = 0; (at = cell.find(mark)) != cell.npos;) cell.erase(at, mark.size());
  }
  if (either_mark) std::ranges::replace(cell, ',', '.');
  return cell;
}

DelimitedText split_delimited(std::string_view text, std::size_t most,
                              const std::string& too_large) {
  if (contains(text, '\0')) {
    throw InputError("this is a workbook or UTF-16 text", "save it as CSV in UTF-8");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  DelimitedText table{.separator = take_separator(text)};
  table.rows = split_rows(text, table.separator, most, too_large);
  if (table.separator == ' ') {
    for (CsvRow& row : table.rows) join_units(row.cells);
  }
  return table;
}

}  // namespace fabricsim
