#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "input/formats/matrix_parts.hpp"

namespace fabricsim {
namespace {

using SheetCells = std::vector<std::string>;

/// Text that is no size. That includes "0 (MiB)" and "1:3", which start as one.
bool is_word(const std::string& cell) {
  if (is_blank_cell(cell)) return false;
  return is_digit(cell[0]) ? contains(cell, '(', '[', ':', '@') : !contains("+-.#", cell[0]);
}

bool are_words(const SheetCells& cells) {
  return !cells.empty() && std::ranges::all_of(cells, is_word);
}

std::size_t count_filled(const CsvRow& row) {
  return row.cells.size() - std::ranges::count(row.cells, "");
}

bool is_empty_row(const CsvRow& row) { return count_filled(row) == 0; }

/// The cells as whole numbers, if each is one and no two are equal.
std::optional<std::set<std::size_t>> distinct_numbers(const SheetCells& cells) {
  std::set<std::size_t> numbers;
  for (std::string cell : cells) {
    if (cell.ends_with(".0")) cell.resize(cell.size() - 2);
    if (cell.empty() || cell.size() > 7 || cell.find_first_not_of("0123456789") != cell.npos ||
        !numbers.insert(std::stoul(cell)).second) {
      return std::nullopt;
    }
  }
  return numbers.empty() ? std::nullopt : std::optional(numbers);
}

/// Whether the numbers are all those from 0 or 1 up, and more than one.
bool counts_up(const std::optional<std::set<std::size_t>>& numbers) {
  return numbers && numbers->size() > 1 && *numbers->begin() <= 1 &&
         *numbers->rbegin() - *numbers->begin() + 1 == numbers->size();
}

/// Starts with "#", and is not one of Excel's errors such as "#REF!".
bool is_comment(const CsvRow& row) {
  const std::string& cell = row.cells[0];
  return cell.starts_with('#') && !cell.ends_with('!') && !cell.ends_with('?') && cell != "#N/A";
}

/// numpy writes a header as a comment, as in "# rank0 rank1".
void uncomment_header(CsvRow& row, std::size_t width) {
  SheetCells cells = row.cells;
  cells[0].erase(0, cells[0].find_first_not_of("# "));
  if (cells[0].empty() && cells.size() > width) cells.erase(cells.begin());
  if (cells.size() == width && width > 1 &&
      std::all_of(cells.begin() + (width > 2 ? 1 : 0), cells.end(), has_digit)) {
    row.cells = std::move(cells);
  }
}

/// Moves the comments, and the lines of prose above and below the table, to `notes`.
std::vector<CsvRow> without_notes(std::vector<CsvRow> rows, SheetCells& notes) {
  const auto note = [&](const CsvRow& row) {
    std::string& text = notes.emplace_back();
    for (const std::string& cell : row.cells)
      text += (text.empty() || cell.empty() ? "" : " ") + cell;
  };
  const auto first_plain = std::ranges::find_if_not(rows, is_comment);
  if (first_plain != rows.begin() && first_plain != rows.end() &&
      !are_words({first_plain->cells.back()})) {
    uncomment_header(first_plain[-1], first_plain->cells.size());
  }
  for (const CsvRow& row : rows) {
    if (is_comment(row)) note(row);
  }
  std::erase_if(rows, is_comment);

  const auto is_footnote = [](const CsvRow& row) {
    return is_word(row.cells[0]) && count_filled(row) == 1 &&
           (row.cells.size() == 1 || std::ranges::count(row.cells[0], ' ') > 1);
  };
  for (std::size_t at = rows.size(); at > 1; --at) {
    if (is_empty_row(rows[at - 1])) continue;
    if (!is_footnote(rows[at - 1])) break;
    note(rows[at - 1]);
    rows.erase(rows.begin() + static_cast<std::ptrdiff_t>(at - 1));
  }
  if (rows.empty()) return rows;

  const std::size_t width = rows.back().cells.size();
  const auto is_title = [&](const CsvRow& row) {
    if (count_filled(row) == 0) return true;
    if (!is_word(row.cells[0])) return false;
    const bool misfit =
        row.cells.size() + 1 < width || (row.cells.size() > width && is_word(row.cells[1]));
    return count_filled(row) == 1 || misfit ||
           (count_filled(row) == 2 && width > 3 && is_word(row.cells[1]));
  };
  const auto first = std::find_if_not(rows.begin(), rows.end() - 1, is_title);
  // Without a header, a row of empty cells may be a rank that sends nothing.
  const bool header =
      first->cells.size() > 1 && (is_word(first->cells[1]) || is_word(first->cells.back()) ||
                                  static_cast<std::size_t>(rows.end() - first) >= width);
  const auto may_be_rank = [&](const CsvRow& row) {
    return !header && row.cells.size() == width && width > 1 && count_filled(row) <= 1;
  };
  const auto end = std::find_if(rows.begin(), first, may_be_rank);
  std::for_each(rows.begin(), end, note);
  rows.erase(rows.begin(), end);
  return rows;
}

class SheetReader {
 public:
  explicit SheetReader(std::vector<CsvRow> rows)
      : rows_(without_notes(std::move(rows), sheet_.notes)) {
    if (rows_.empty()) throw InputError("the file is empty", "give one row per sender");
  }

  MatrixSheet read() {
    join_row_of_units();
    join_name_of_rows();
    refuse_labels_on_the_right();
    if (!has_labels_on_both_sides() && !gains_labels_with_corner()) return read_square();
    sheet_.corner = cell(0, 0);
    sheet_.column_labels = first_row(1);
    sheet_.row_labels = first_column(1);
    sheet_.first_column = 1;
    sheet_.columns = sheet_.column_labels.size();
    rows_.erase(rows_.begin());
    std::erase_if(rows_, is_empty_row);
    sheet_.rows = std::move(rows_);
    return std::move(sheet_);
  }

 private:
  /// A second header, such as ",MiB,MiB", becomes part of the first.
  void join_row_of_units() {
    if (rows_.size() < 3) return;
    SheetCells& header = rows_[0].cells;
    const SheetCells& units = rows_[1].cells;
    const auto is_unit = [](const std::string& text) {
      return !has_digit(text) && contains(text, 'B', "yte");
    };
    if (units.size() < 2 || units.size() != header.size() ||
        !std::all_of(units.begin() + 1, units.end(), is_unit)) {
      return;
    }
    for (std::size_t at = 0; at < units.size(); ++at) {
      if (is_unit(units[at])) header[at] += " (" + units[at] + ")";
    }
    rows_.erase(rows_.begin() + 1);
  }

  /// pandas gives the name of the rows a line under the header, whose corner names the columns.
  void join_name_of_rows() {
    if (rows_.size() < 4 || count_filled(rows_[1]) != 1) return;
    SheetCells& header = rows_[0].cells;
    const std::string& name = rows_[1].cells[0];
    if (!is_word(name) || is_diagonal_mark(name) ||
        std::find(header.begin() + 1, header.end(), name) != header.end()) {
      return;
    }
    // Among words it could be the label of a rank that sends nothing.
    const bool spare = rows_[1].cells.size() == 1 || rows_.size() == header.size() + 1;
    if (!distinct_numbers({cell(2, 0)}) && (has_digit(name) || !spare)) return;
    if (header.size() + 1 == rows_.back().cells.size()) header.insert(header.begin(), "");
    header[0] = name + "\\" + header[0];
    rows_.erase(rows_.begin() + 1);
  }

  void refuse_labels_on_the_right() const {
    const auto ends_in_label = [](const CsvRow& row) {
      return !is_word(row.cells[0]) && is_word(row.cells.back()) &&
             !is_diagonal_mark(row.cells.back());
    };
    if (rows_.size() > 2 && std::all_of(rows_.begin() + 1, rows_.end(), ends_in_label)) {
      throw InputError("the last column holds text", "put the rows' labels in the first column");
    }
  }

  /// A corner with text in it promises labels on both sides.
  [[noreturn]] void refuse_odd_label() const {
    for (const SheetCells& side : {first_row(1), first_column(1)}) {
      SheetCells before;
      for (const std::string& label : side) {
        before.push_back(label);
        if (are_words(before) || distinct_numbers(before)) continue;
        throw InputError(in_quotes(label) + " does not fit among the labels",
                         "on each side use only words, or only rank numbers, each once");
      }
    }
    throw InputError("the labels do not form a square", "give each rank a row and a column");
  }

  void measure() {
    written_width_ = height_ = width_ = 0;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      written_width_ = std::max(written_width_, rows_[row].cells.size());
      for (std::size_t column = 0; column < rows_[row].cells.size(); ++column) {
        if (rows_[row].cells[column].empty()) continue;
        height_ = row + 1;
        width_ = std::max(width_, column + 1);
      }
    }
  }

  std::string cell(std::size_t row, std::size_t column) const {
    return column < rows_[row].cells.size() ? rows_[row].cells[column] : "";
  }
  SheetCells first_row(std::size_t from) const {
    SheetCells cells;
    for (std::size_t column = from; column < width_; ++column) cells.push_back(cell(0, column));
    return cells;
  }
  /// Less the rows that are wholly empty.
  SheetCells first_column(std::size_t from) const {
    SheetCells cells;
    for (std::size_t row = from; row < height_; ++row) {
      if (count_filled(rows_[row]) > 0) cells.push_back(cell(row, 0));
    }
    return cells;
  }

  /// Labels are words, or numbers where the corner or the numbers themselves show them to be.
  bool has_labels_on_both_sides() {
    measure();
    const bool named_corner = is_word(cell(0, 0)) && !is_diagonal_mark(cell(0, 0));
    if (!named_corner && !is_diagonal_mark(cell(0, 0))) return false;
    const SheetCells top = first_row(1);
    const SheetCells left = first_column(1);
    if (are_words(top) && are_words(left)) return true;
    const auto across = distinct_numbers(top);
    const auto down = distinct_numbers(left);
    if (are_words(top) || are_words(left)) {
      // The numbers are sizes if the words label one side of a square.
      return top.size() == left.size() && (across || down);
    }
    if (!across || !down) return false;
    if (named_corner || (across == down && counts_up(across))) return true;

    // An empty corner is otherwise the first cell of an empty diagonal, if there is one.
    bool empty_diagonal = height_ == width_;
    for (std::size_t at = 1; at < std::min(height_, width_); ++at) {
      empty_diagonal = empty_diagonal && is_diagonal_mark(cell(at, at));
    }
    const bool nested =
        std::ranges::includes(*across, *down) || std::ranges::includes(*down, *across);
    const bool shifted = counts_up(across) && counts_up(down);
    return !empty_diagonal && top.size() + left.size() > 2 && (nested || shifted);
  }

  /// pandas and R print a header one cell shorter than the rows.
  bool gains_labels_with_corner() {
    SheetCells& header = rows_.front().cells;
    if (header.size() + 1 != rows_.back().cells.size()) return false;
    header.insert(header.begin(), "");
    if (has_labels_on_both_sides()) return true;
    header.erase(header.begin());
    measure();
    return false;
  }

  /// With labels on one side or on none.
  MatrixSheet read_square() {
    const bool oblong = rows_.size() != written_width_;
    std::size_t top = 0;
    if (are_words(first_row(0)) ||
        (oblong && height_ == width_ + 1 && counts_up(distinct_numbers(first_row(0))))) {
      sheet_.column_labels = first_row(0);
      top = 1;
    } else if (are_words(first_column(0)) ||
               (oblong && width_ == height_ + 1 && counts_up(distinct_numbers(first_column(0))))) {
      sheet_.row_labels = first_column(0);
      sheet_.first_column = 1;
      std::erase_if(rows_, is_empty_row);
      measure();
    }
    const bool labelled = !sheet_.row_labels.empty() || !sheet_.column_labels.empty();
    if (!labelled && is_word(cell(0, 0)) && !is_diagonal_mark(cell(0, 0))) refuse_odd_label();
    // An empty last row or column may be a rank that sends or receives nothing.
    const std::size_t left = sheet_.first_column;
    const std::size_t ranks = std::max(height_ - top, width_ - left);
    const std::size_t labels = sheet_.row_labels.size() + sheet_.column_labels.size();
    if (ranks == 0 || top + ranks > rows_.size() || left + ranks > written_width_ ||
        (labels > 0 && labels != ranks)) {
      throw InputError(fmt::format("found {} rows of {} sizes", height_ - top, width_ - left),
                       "the matrix must be square, with text only in its first row and column");
    }
    rows_.erase(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(top));
    rows_.resize(ranks);
    sheet_.rows = std::move(rows_);
    sheet_.columns = ranks;
    return std::move(sheet_);
  }

  MatrixSheet sheet_;
  std::vector<CsvRow> rows_;
  std::size_t written_width_ = 0;
  // Up to the last cell with something in it.
  std::size_t height_ = 0;
  std::size_t width_ = 0;
};

}  // namespace

MatrixSheet lay_out_matrix(std::vector<CsvRow> rows) { return SheetReader(std::move(rows)).read(); }

bool is_blank_cell(std::string_view cell) {
  return cell.empty() || cell == "-" || cell == "--" || cell == "–" || cell == "—";
}

bool is_diagonal_mark(std::string_view cell) {
  constexpr std::array<std::string_view, 8> marks = {"x",   "n/a",  "#n/a", "na",
                                                     "nan", "self", "none", "null"};
  return is_blank_cell(cell) || find_name(cell, marks);
}

}  // namespace fabricsim
