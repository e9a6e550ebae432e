// The text that nccl-tests and rccl-tests print, among whatever else the job does.

#include <algorithm>
#include <array>
#include <utility>

#include "core/text.hpp"
#include "validate/readers/nccl_table.hpp"
#include "validate/readers/readers.hpp"

namespace fabricsim {
namespace {

bool starts_with_letter(std::string_view word) { return is_letter(word.front()); }

bool starts_with_digit(std::string_view word) { return is_digit(word.front()); }

bool is_decimal(std::string_view word) { return contains(word, ".") && to_number(word); }

/// Whether there are two runs of decimals, as a row has out of place and in place.
bool has_both_placements(const Words& words) {
  int runs = 0;
  int length = 0;
  for (const std::string_view word : words) {
    length = is_decimal(word) ? length + 1 : 0;
    if (length == 2) ++runs;
  }
  return runs >= 2;
}

/// "float", "int8", "bfloat16", "f8e4m3", ...
bool is_data_type(std::string_view word) {
  constexpr std::array<std::string_view, 10> stems = {"bf",  "float", "half",   "double", "char",
                                                      "int", "uint",  "bfloat", "f",      "fp"};
  return std::ranges::count(stems, word.substr(0, word.find_first_of("0123456789"))) > 0;
}

/// A row starts with a size, a count and a type, after whatever a launcher put in front.
std::optional<std::size_t> row_start(const Words& words) {
  for (std::size_t at = 0; at + 2 < words.size(); ++at) {
    const auto size = to_whole_number(words[at]);
    const auto count = to_whole_number(words[at + 1]);
    if (size && count && *count <= *size && is_data_type(words[at + 2])) return at;
  }
  return std::nullopt;
}

/// Whether someone cut lines out here and said so, as in "# ... ranks 2 to 14".
bool marks_elision(const LogLine& line) {
  const Words words = split_words(line.text, " \t#[(<");
  return !words.empty() && (words.front().starts_with("...") || words.front().starts_with("…"));
}

class NcclTestsReader {
 public:
  explicit NcclTestsReader(Log& log) : log_(log), line_(log.line()) {}

  void read() {
    while (log_.next()) read_line();
    finish_table();
    if (runs_ > tables_) {
      log_.leave_out(0, std::to_string(runs_ - tables_) +
                            " of the runs that start here left out: aborted before any table");
    }
  }

 private:
  void read_line() {
    const std::optional<std::size_t> start = row_start(line_.words);
    const std::size_t own_words = line_.find("NCCL").value_or(line_.words.size());
    if (start && *start < own_words) return read_row(*start);
    if (interrupted_) {
      resume_row(WordSpan(line_.words).first(own_words));
    } else if (table_.line > 0 && !has_verdict_ && has_both_placements(line_.words)) {
      interrupted_ = {line_.number};  // Cut in its size, count or type
    }
    if (line_.has("NCCL INFO") || line_.has("NCCL WARN")) return;
    if (line_.has("Out of bounds values")) return read_verdict();
    if (line_.has("Collective test concluded:")) return read_conclusion();
    if (line_.has("Collective test starting:")) return read_start();
    if (line_.find("nThread") && line_.find("nGpus")) return read_settings();
    if (line_.find("size") && line_.find("count") && line_.find("algbw")) return read_headings();
    if (line_.find("Rank") && line_.find("Pid") && line_.find("on")) return read_rank();
    if (line_.has("Blocking Enabled")) table_.modes.blocking = true;
    if (!table_.ranks.empty() && table_.line == 0 && marks_elision(line_))
      table_.ranks_elided = true;
    if (const auto banner = nccl_banner_in(line_)) note_banner(*banner);
  }

  /// A banner stands above the run that it names. One between that run's header and its first row
  /// counts for less, and one among its rows for nothing.
  void note_banner(const NcclTable::Banner& banner) {
    constexpr std::size_t most_kept = 16;
    auto& banners = table_.line == 0 && !has_started() ? table_.banners : next_banners_;
    banners.insert(banners.begin(), banner);
    if (next_banners_.size() > most_kept) next_banners_.pop_back();
    if (table_.banners.size() > most_kept) table_.banners.pop_back();
  }

  [[nodiscard]] bool has_started() const {
    return table_.gpus_per_process > 0 || !table_.ranks.empty();
  }

  void finish_table() {
    if (table_.line == 0) return;
    drop_interrupted_row();
    has_verdict_ = false;
    // Processes that were started apart print their headers together, and their tables in turn.
    if (processes_ > 1) {
      sibling_ = {.program = table_.program,
                  .banners = table_.banners,
                  .modes = table_.modes,
                  .ranks = table_.ranks};
    }
    if (processes_ > 0) --processes_;
    add_nccl_table(std::exchange(table_, {}), log_);
    table_.banners = std::exchange(next_banners_, {});
  }

  /// Ends the table before, or forgets a run that was aborted after listing its ranks.
  void start_run() {
    if (table_.line > 0) {
      finish_table();
    } else if (!table_.ranks.empty()) {
      table_ = {.banners = next_banners_.empty() ? table_.banners : next_banners_};
      next_banners_.clear();
      return;
    }
    if (!has_started()) processes_ = 0;
    sibling_.reset();
  }

  void read_start() {
    start_run();
    table_.program = program_in_path(line_.after("starting:"));
  }

  void read_settings() {
    start_run();
    ++runs_;
    const auto count = [&](std::string_view word) {
      return to_whole_number(line_.after(word)).value_or(1);
    };
    table_.gpus_per_process = count("nThread") * count("nGpus");
    table_.modes = {.blocking = false};
    if (const std::optional<std::size_t> at = line_.find("agg")) {
      table_.modes.aggregated = line_.number_at(*at + 2).value_or(1) > 1;
    }
    if (line_.find("graph:")) table_.modes.graph = count("graph:") > 0;
  }

  void read_rank() {
    const auto rank = to_whole_number(line_.after("Rank"));
    if (!rank || !(line_.find("#") || line_.has(" [0"))) return;  // Has the mark or a bus id
    if (table_.line > 0 && !has_verdict_ && *rank > 0) return;    // No list starts so
    if (table_.line > 0) start_run();
    sibling_.reset();
    if (to_whole_number(line_.after("Group")).value_or(0) > 0) table_.fault = split_fault;
    const std::string host(line_.after("on"));
    if (*rank == 0) {
      if (table_.ranks.contains(0)) table_.ranks.clear();
      ++processes_;
    } else if (*rank < table_.gpus_per_process && table_.ranks.contains(0) &&
               host != table_.ranks.at(0).host) {
      return;  // Rank 0's process has this rank, so the line is from one started apart
    }
    table_.ranks[*rank] = {host, to_whole_number(line_.after("device")).value_or(0)};
  }

  void read_headings() {
    if (!table_.samples.empty() || has_verdict_) finish_table();
    adopt_sibling();
    ++tables_;
    stray_rows_ = false;
    table_.line = line_.number;
    has_root_ = line_.find("root").has_value();
    counts_wrong_ = line_.find("#wrong").has_value();
    if (line_.find("cputime")) table_.fault = cpu_time_fault;
  }

  void adopt_sibling() {
    if (sibling_ && table_.banners.empty()) table_ = std::move(*sibling_);
    sibling_.reset();
  }

  void read_verdict() {
    if (table_.line == 0) return;
    if (line_.has("FAILED")) table_.fault = failed_check_fault;
    has_verdict_ = true;  // The table stays open for the line that concludes it
  }

  void read_conclusion() {
    if (table_.line > 0 && table_.program.empty()) {
      table_.program = program_in_path(line_.after("concluded:"));
    }
    finish_table();
  }

  void read_row(std::size_t start) {
    if (table_.line == 0) {
      if (std::exchange(stray_rows_, true)) return;
      return log_.leave_out(line_.number,
                            "rows left out from here: they have no headings, or another run's "
                            "lines cut them off from their table");
    }
    drop_interrupted_row();
    const Bytes size(*line_.number_at(start));
    const bool starts_again = !table_.samples.empty() && size <= table_.samples.back().size;
    if (starts_again && (has_verdict_ || !next_banners_.empty())) {
      // Another run, in a log that was filtered of its headings.
      finish_table();
      adopt_sibling();
      table_.line = line_.number;
    }
    if (table_.samples.empty()) {
      table_.banners.insert(table_.banners.end(), next_banners_.begin(), next_banners_.end());
    }
    next_banners_.clear();
    const WordSpan figures = after_labels(start);
    if (size_is_cut(start)) {
      interrupted_ = {line_.number};
    } else if (!read_times(size, figures)) {
      interrupted_ = {line_.number};
      // Once the time has begun, what follows is the rest of it or the time in place.
      if (figures.empty() || !starts_with_digit(figures.front())) interrupted_->size = size;
    }
  }

  /// A size that lost its first digits has fewer bytes per element than other rows of its type.
  /// The first row shows that only beside the second, and is then taken back.
  bool size_is_cut(std::size_t start) {
    const double count = *line_.number_at(start + 1);
    if (count == 0) return false;
    const Element element{std::string(line_.words[start + 2]), *line_.number_at(start) / count,
                          line_.number};
    if (!table_.samples.empty() && element.type == element_.type) {
      if (element.bytes < element_.bytes) return true;
      if (element.bytes > element_.bytes && table_.samples.size() == 1) {
        table_.samples.clear();
        interrupted_ = {element_.line};
        drop_interrupted_row();
      }
    }
    element_ = element;
    return false;
  }

  /// Another program may write in the middle of a row, whose times then follow on a later line.
  /// Only the first figures will do, since any later ones may be those in place.
  void resume_row(WordSpan line) {
    if (!interrupted_->size) return;
    for (WordSpan words = line; words.size() >= 4; words = words.subspan(1)) {
      if (is_decimal(words[1]) && read_times(*interrupted_->size, words)) {
        return interrupted_.reset();
      }
      if (is_decimal(words[0])) break;
    }
    if (std::ranges::any_of(line, starts_with_digit)) interrupted_->size.reset();
  }

  void drop_interrupted_row() {
    if (!interrupted_) return;
    table_.warnings.push_back(
        log_.warning("left-out", interrupted_->line,
                     "row left out: it is cut short, or its time, size and algbw disagree"));
    interrupted_.reset();
  }

  /// The words after the type, the operation and the root.
  WordSpan after_labels(std::size_t start) {
    WordSpan words = WordSpan(line_.words).subspan(start + 3);
    if (!words.empty() && starts_with_letter(words.front())) {
      table_.operation = words.front();
      words = words.subspan(1);
    }
    return has_root_ && !words.empty() ? words.subspan(1) : words;
  }

  /// Takes the out-of-place figures, which come first.
  bool read_times(Bytes size, WordSpan words) {
    if (words.empty() || !starts_with_digit(words[0]) || !table_.add_row(size, words)) return false;
    const auto wrong_at = [&](std::size_t at) { return to_number(words[at]).value_or(0) > 0; };
    if (!counts_wrong_ || size == 0_B || words.size() < 4) return true;
    const bool in_place_follows =
        words.size() == 8 && contains(words[6], ".") && to_number(words[4]);
    if (wrong_at(3) || (in_place_follows && wrong_at(7))) table_.fault = failed_check_fault;
    return true;
  }

  struct OpenRow {
    std::size_t line;
    std::optional<Bytes> size;  ///< While the row can still be put together
  };
  struct Element {
    std::string type;
    double bytes = 0;
    std::size_t line = 0;
  };

  Log& log_;
  const LogLine& line_;
  NcclTable table_;
  std::vector<NcclTable::Banner> next_banners_;  ///< Seen since this run began, or its last row
  std::optional<NcclTable> sibling_;             ///< The table before, if its header serves again
  std::size_t processes_ = 0;                    ///< That listed a rank 0 and have no table yet
  std::size_t runs_ = 0;
  std::size_t tables_ = 0;
  bool has_verdict_ = false;
  bool stray_rows_ = false;  ///< Reported since the last headings
  bool has_root_ = false;
  bool counts_wrong_ = false;  ///< Old versions print the largest rounding error instead
  std::optional<OpenRow> interrupted_;
  Element element_;  ///< Of the last row
};

}  // namespace

bool is_nccl_tests(std::string_view text) {
  return (contains(text, "algbw") && contains(text, "busbw")) || contains(text, "# nThread ");
}

void read_nccl_tests(Log& log) { NcclTestsReader(log).read(); }

}  // namespace fabricsim
