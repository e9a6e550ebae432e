#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "validate/measurement.hpp"

namespace fabricsim {

using Words = std::vector<std::string_view>;
using WordSpan = std::span<const std::string_view>;

/// One line of a log, less colours and the tags that mpirun and srun add.
struct LogLine {
  std::size_t number = 0;  ///< From 1
  std::string text;
  Words words;  ///< Into `text`

  [[nodiscard]] bool has(std::string_view part) const { return text.find(part) != text.npos; }
  /// The index of a whole word.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view word) const;
  /// The word that follows `word`, or an empty one.
  [[nodiscard]] std::string_view after(std::string_view word) const;
  /// The word as a finite number, if there is one at that index.
  [[nodiscard]] std::optional<double> number_at(std::size_t index) const;
};

/// A file that one tool's reader goes through, and where the reader leaves what it finds.
class Log {
 public:
  Log(std::string_view text, std::string file, std::string_view tool, const LogHints& hints,
      Measurements& found);

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] const LogHints& hints() const { return hints_; }

  /// Moves on to the next line that is not blank. False at the end.
  bool next();
  [[nodiscard]] const LogLine& line() const { return line_; }

  /// Keeps the samples that some hardware could have measured, and the table if it has any.
  void add(Measurement table);
  /// A table of messages between two GPUs of a node, or between two nodes.
  void add_pair(Timed timed, bool across_nodes, std::vector<Sample> samples,
                Warnings warnings = {});

  // A `line` of 0 stands for the whole file.
  /// For a table to carry.
  [[nodiscard]] Warning warning(std::string code, std::size_t line,
                                const std::string& problem) const;
  /// Reports something that gives no table.
  void leave_out(std::size_t line, const std::string& problem);
  [[noreturn]] void fail(std::size_t line, const std::string& problem) const;

 private:
  [[nodiscard]] std::string place(std::size_t line) const;

  std::string_view text_;
  std::string_view rest_;
  std::string file_;
  std::string_view tool_;
  const LogHints& hints_;
  Measurements& found_;
  LogLine line_;
};

[[nodiscard]] inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The runs of characters other than `separators`.
[[nodiscard]] Words split_words(std::string_view text, std::string_view separators = " \t");

/// The whole of `word` as a finite number.
[[nodiscard]] std::optional<double> to_number(std::string_view word);
/// The whole of `word` as digits.
[[nodiscard]] std::optional<std::uint64_t> to_whole_number(std::string_view word);

/// The values of an option that is written "-m 4" or "-m4", under any of its `flags`.
[[nodiscard]] Words option_values(WordSpan words, const Words& flags);

}  // namespace fabricsim
