#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/names.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "input/formats/formats.hpp"
#include "input/formats/matrix_parts.hpp"

namespace fabricsim {
namespace {

constexpr std::size_t most_matrix_ranks = 4096;
/// Rows and columns that a file may have for labels and notes.
constexpr std::size_t matrix_margin = 32;

using StatedUnit = std::optional<Bytes>;

/// The unit of two places that both bear on a cell.
StatedUnit agreed_unit(StatedUnit a, StatedUnit b) {
  if (a && b && a != b) {
    throw matrix_question(
        fmt::format("the file gives the sizes two units, {} and {}: which is right?", to_text(*a),
                    to_text(*b)),
        "name the unit once");
  }
  return a ? a : b;
}

/// Takes the units off the labels of one side. Where none is stated elsewhere, all or none have
/// one.
std::vector<StatedUnit> take_label_units(std::vector<std::string>& labels, std::size_t count,
                                         StatedUnit common) {
  std::vector<StatedUnit> units(count, common);
  for (std::size_t at = 0; at < labels.size(); ++at) {
    units[at] = agreed_unit(take_unit(labels[at], MatrixText::label), common);
  }
  const auto bare = std::ranges::find(units, StatedUnit());
  if (bare != units.end() && std::ranges::count(units, StatedUnit()) < std::ssize(units)) {
    throw matrix_question(fmt::format("some labels name a unit: which is that of {}?",
                                      in_quotes(labels[bare - units.begin()])),
                          "name it in every label, or once in the corner");
  }
  return units;
}

/// The units that the text around the sizes gives each row and each column.
std::pair<std::vector<StatedUnit>, std::vector<StatedUnit>> take_units(MatrixSheet& sheet) {
  StatedUnit common = take_unit(sheet.corner, MatrixText::corner);
  for (std::string& note : sheet.notes)
    common = agreed_unit(common, take_unit(note, MatrixText::note));
  return {take_label_units(sheet.row_labels, sheet.rows.size(), common),
          take_label_units(sheet.column_labels, sheet.columns, common)};
}

/// Empty for a rank that the fuller side leaves out.
std::vector<std::string> labels_by_rank(const MatrixSheet& sheet, const LabelledRanks& ranks) {
  const bool by_rows = sheet.row_labels.size() >= sheet.column_labels.size();
  const std::vector<std::string>& side = by_rows ? sheet.row_labels : sheet.column_labels;
  std::vector<std::string> labels(ranks.count);
  for (std::size_t at = 0; at < side.size(); ++at)
    labels[(by_rows ? ranks.rows : ranks.columns)[at]] = side[at];
  return labels;
}

/// Whether the rank's row and column are the sums of the others, to within a sheet's rounding.
bool sums_the_others(const ByteMatrix& matrix, Rank total, bool with_grand_total) {
  for (Rank line = 0; line < matrix.ranks; ++line) {
    if (line == total && !with_grand_total) continue;
    Bytes across;
    Bytes down;
    for (Rank other = 0; other < matrix.ranks; ++other) {
      if (other == total) continue;
      across += matrix.at(line, other);
      down += matrix.at(other, line);
    }
    const auto differ = [](Bytes a, Bytes b) { return a > b * 1.01 || b > a * 1.01; };
    if (differ(across, matrix.at(line, total)) || differ(down, matrix.at(total, line)))
      return false;
  }
  return std::ranges::any_of(matrix.cells, [](Bytes cell) { return cell > Bytes(); });
}

/// Totals stand first or last, under a label in any language.
void refuse_totals(const ByteMatrix& matrix, const std::vector<std::string>& labels,
                   const MatrixSheet& sheet) {
  if (matrix.ranks < 3) return;
  // A sheet may leave the grand total out, but three ranks that all send alike look the same.
  const bool left_out = matrix.ranks > 3 && sheet.rows.back().cells.back().empty();
  for (const Rank rank : {Rank(0), matrix.ranks - 1}) {
    if (!labels[rank].empty() && !is_one_of_a_series(labels[rank], labels) &&
        sums_the_others(matrix, rank, rank == 0 || !left_out)) {
      throw matrix_totals(labels[rank]);
    }
  }
}

/// For a file that names no unit. Averages of bytes have fractions too, but are not so small.
void refuse_fractions(const ByteMatrix& matrix) {
  const auto is_small = [](Bytes cell) { return cell.count() < 1000; };
  const auto fraction = std::ranges::find_if(
      matrix.cells, [](Bytes cell) { return cell.count() != std::floor(cell.count()); });
  if (fraction == matrix.cells.end() || !std::ranges::all_of(matrix.cells, is_small)) return;
  throw matrix_question(
      fmt::format("the sizes are small fractions such as {:g}: what is their unit?",
                  fraction->count()),
      R"(add a line such as "# in MiB" or "# in bytes", or multiply shares by the whole size)");
}

/// An InputError's field is the place in the file.
ByteMatrix matrix_in(std::string_view csv) {
  const std::string too_large =
      fmt::format("the matrix is too large; use at most {} ranks", most_matrix_ranks);
  DelimitedText text = split_delimited(csv, most_matrix_ranks + matrix_margin, too_large);
  MatrixSheet sheet = lay_out_matrix(std::move(text.rows));
  if (heads_list_of_pairs(sheet.column_labels)) {
    throw InputError("this is a list of transfers",
                     "pivot it to a row for each sender and a column for each receiver");
  }
  const bool transposed = rows_are_receivers(sheet);
  const auto [row_units, column_units] = take_units(sheet);
  const LabelledRanks ranks = ranks_of_labels(sheet);
  if (ranks.count > most_matrix_ranks) throw InputError(too_large);

  const std::vector<std::string> labels = labels_by_rank(sheet, ranks);
  ByteMatrix matrix{static_cast<std::uint32_t>(ranks.count),
                    std::vector<Bytes>(ranks.count * ranks.count), nodes_of_labels(labels)};
  bool names_unit = false;
  for (std::size_t at = 0; at < sheet.rows.size(); ++at) {
    const CsvRow& row = sheet.rows[at];
    if (row.cells.size() < sheet.first_column + sheet.columns) {
      throw KeyError(std::to_string(row.line),
                     fmt::format("found {} sizes", row.cells.size() - sheet.first_column),
                     fmt::format("each row needs {}", sheet.columns));
    }
    for (std::size_t column = 0; column < sheet.columns; ++column) {
      const std::string& cell = row.cells[sheet.first_column + column];
      std::size_t from = ranks.rows[at];
      std::size_t to = ranks.columns[column];
      if (transposed) std::swap(from, to);
      if (from == to ? is_diagonal_mark(cell) : is_blank_cell(cell)) continue;
      try {
        const std::string number = text.plain_number(cell);
        const Bytes size = parse_bytes(number);
        const StatedUnit unit = agreed_unit(row_units[at], column_units[column]);
        // A cell's own unit wins over that of its row or column.
        const bool bare = !is_letter(number.back());
        matrix.cells[from * ranks.count + to] = bare ? size.count() * unit.value_or(1_B) : size;
        names_unit = names_unit || unit || !bare;
      } catch (const InputError& error) {
        throw KeyError(fmt::format("{}: column {}", row.line, sheet.first_column + column + 1),
                       error.message());
      }
    }
  }
  refuse_totals(matrix, labels, sheet);
  if (!names_unit) refuse_fractions(matrix);
  return matrix;
}

}  // namespace

ByteMatrix parse_matrix(std::string_view csv, const std::string& name) {
  try {
    return matrix_in(csv);
  } catch (const InputError& error) {
    throw InputError(name + (error.field().empty() ? ": " : ":") + error.what());
  }
}

}  // namespace fabricsim
