#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fabricsim {

struct CsvRow {
  std::size_t line = 1;
  std::vector<std::string> cells = {""};
};

/// A table as spreadsheets, pandas and numpy save it.
struct DelimitedText {
  char separator = ',';      ///< A space stands for any run of them
  std::vector<CsvRow> rows;  ///< Without blank lines, but with rows of empty cells

  /// The cell with its thousands separators removed and its decimal mark as a point. Throws
  /// InputError if it could be read two ways.
  [[nodiscard]] std::string plain_number(std::string cell) const;
};

/// Throws `too_large` for more than `most` rows or cells in a row. An InputError's field is a line.
[[nodiscard]] DelimitedText split_delimited(std::string_view text, std::size_t most,
                                            const std::string& too_large);

}  // namespace fabricsim
