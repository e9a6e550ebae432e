#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"
#include "core/units.hpp"
#include "input/formats/delimited.hpp"

// The steps of reading a byte matrix: its layout, and what its text says of ranks, direction and
// units. Their InputErrors name no file.
namespace fabricsim {

/// The parts of a byte matrix's file.
struct MatrixSheet {
  std::vector<std::string> notes;  ///< Titles, comments and footnotes
  std::string corner;
  // Empty where a side has none.
  std::vector<std::string> row_labels;
  std::vector<std::string> column_labels;

  std::vector<CsvRow> rows;  ///< Of sizes, each after its label
  std::size_t first_column = 0;
  std::size_t columns = 0;
};

/// Tells the notes and labels from the sizes. Throws InputError unless the sizes
/// are square or labelled on both sides.
[[nodiscard]] MatrixSheet lay_out_matrix(std::vector<CsvRow> rows);

/// An empty cell or a dash, which is how spreadsheets show zero.
[[nodiscard]] bool is_blank_cell(std::string_view cell);
/// That, or a mark such as "X" or "NaN" for a rank's traffic with itself.
[[nodiscard]] bool is_diagonal_mark(std::string_view cell);

/// The error for a file that could be read two ways. `advice` says how to settle it.
[[nodiscard]] InputError matrix_question(const std::string& question, std::string advice);
[[nodiscard]] InputError matrix_totals(const std::string& label);

/// The rank of each row and of each column.
struct LabelledRanks {
  std::size_t count = 0;
  std::vector<std::size_t> rows;
  std::vector<std::size_t> columns;
};

/// The sheet's labels must be without their units.
[[nodiscard]] LabelledRanks ranks_of_labels(const MatrixSheet& sheet);

/// Whether another of the labels differs from this one only in its numbers.
[[nodiscard]] bool is_one_of_a_series(const std::string& label,
                                      const std::vector<std::string>& labels);

/// The node of each rank, counted from 0, if every label names a host; or nothing.
[[nodiscard]] std::vector<std::uint32_t> nodes_of_labels(const std::vector<std::string>& by_rank);

/// Whether the corner, the labels or a note say that each row is a receiver, as "dst\\src" does.
/// Throws if they disagree, or if the only word on direction is unclear.
[[nodiscard]] bool rows_are_receivers(const MatrixSheet& sheet);

/// Whether the labels head the columns of a list of transfers, as in "src,dst,bytes".
[[nodiscard]] bool heads_list_of_pairs(const std::vector<std::string>& labels);

/// Where a text stands in a byte matrix's file.
enum class MatrixText : std::uint8_t { note, corner, label };

/// Finds the unit in a text such as "MiB sent" or "rank 0 (kB)", and erases it. Throws
/// if the text says that the figures are not sizes or leaves their unit in doubt.
[[nodiscard]] std::optional<Bytes> take_unit(std::string& text, MatrixText place);

}  // namespace fabricsim
