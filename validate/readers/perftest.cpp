#include <functional>
#include <map>
#include <string>

#include "core/lists.hpp"
#include "validate/readers/readers.hpp"

namespace fabricsim {
namespace {

/// A client and its server may both print a row, so each size is kept once.
using TimeBySize = std::map<Bytes, Duration>;

std::vector<Sample> samples_of(const TimeBySize& times) {
  return mapped(times, [](const auto& of) { return Sample{of.first, of.second}; });
}

/// Reads and atomics are timed there and back; for writes and sends perftest halves the time.
/// 0 if the text names no verb.
int trips_named_in(std::string_view text) {
  for (const char* name : {"RDMA_Write", "ib_write_", "Send Latency", "Send_", "ib_send_"}) {
    if (contains(text, name)) return 1;
  }
  for (const char* name : {"RDMA_Read", "ib_read_", "Atomic", "ib_atomic_"}) {
    if (contains(text, name)) return 2;
  }
  return 0;
}

/// perftest's MB has always been 2^20 bytes.
constexpr Bandwidth perftest_megabyte = 1_MiB / 1_s;

/// A small rate is printed with too few digits, but the millions of messages a second are not.
Duration stream_time(Bytes size, double rate, Bandwidth unit, double millions, bool both_ways) {
  const Duration time = rate < 1 && millions > 0 ? 1_us / millions : size / (rate * unit);
  return both_ways ? 2 * time : time;
}

class PerftestReader {
 public:
  explicit PerftestReader(Log& log)
      : log_(log), line_(log.line()), trips_(trips_named_in(log.file())) {}

  void read() {
    while (log_.next()) {
      note_title();
      note_address();
      if (line_.find("#bytes") && line_.find("#iterations")) {
        read_headings();
      } else if (is_row()) {
        read_row();
      } else if (line_.has("# OSU")) {
        columns_ = 0;
      }
    }
    if (loopback_) {
      const Warning caveat = log_.warning(
          "loopback", 0, "both ends have one address, so no switch or cable was measured");
      stream_warnings_.push_back(caveat);
      message_warnings_.push_back(caveat);
    }
    log_.add_pair(Timed::stream, true, samples_of(streams_), stream_warnings_);
    log_.add_pair(Timed::message, true, samples_of(messages_), message_warnings_);
  }

 private:
  /// The title that perftest prints outranks a command or a note that names another program.
  void note_title() {
    const bool title = line_.has("BW Test") || line_.has("Latency Test");
    if (line_.has("BW Test")) both_ways_ = line_.has("Bidirectional");
    const int trips = trips_named_in(line_.text);
    if (trips == 0 || (titled_ && !title)) return;
    trips_ = trips;
    titled_ = title;
  }

  /// A size and a count of iterations, after as many words of a launcher's as the headings had.
  [[nodiscard]] bool is_row() const {
    return columns_ > 0 && line_.words.size() >= first_ + columns_ &&
           line_.words.size() <= first_ + columns_ + 1 &&  // --cpu_util adds a column
           to_whole_number(line_.words[first_]) && to_whole_number(line_.words[first_ + 1]) &&
           line_.words[first_ + 2].find_first_of("0123456789") == 0;
  }

  /// Only InfiniBand has LIDs; RoCE prints zeros.
  void note_address() {
    const std::optional<std::size_t> at = line_.find("LID");
    if (!at || *at + 1 == line_.words.size() || line_.words[*at + 1] == "0000") return;
    const std::string lid(line_.words[*at + 1]);
    if (line_.find("local")) local_lid_ = lid;
    if (line_.find("remote") && lid == local_lid_) loopback_ = true;
  }

  void read_headings() {
    first_ = line_.find("#bytes").value_or(0);
    table_trips_ = trips_;
    latency_ = line_.has("[usec]");
    unit_ = line_.has("[Gb/sec]") ? 1_Gbps : perftest_megabyte;
    const bool typical = line_.has("t_typical");
    value_column_ = !latency_ ? 3 : typical ? 4 : 2;
    columns_ = !latency_ ? 5 : !typical ? 4 : line_.has("percentile") ? 9 : 5;
    if (line_.has("Port1") || line_.has("#sl")) {
      log_.leave_out(line_.number,
                     "table left out: figures per port or service level are not read");
      columns_ = 0;
    }
  }

  void read_row() {
    titled_ = false;
    const Bytes size(*line_.number_at(first_));
    const std::optional<double> value = line_.number_at(first_ + value_column_);
    // Another program's words may follow a figure that they cut short.
    if (!value || !line_.number_at(line_.words.size() - 1)) {
      (latency_ ? message_warnings_ : stream_warnings_)
          .push_back(
              log_.warning("left-out", line_.number, "row left out: expected numbers such as 1.5"));
    } else if (!latency_) {
      streams_[size] =
          stream_time(size, *value, unit_, line_.number_at(first_ + 4).value_or(0), both_ways_);
    } else if (table_trips_ > 0) {
      messages_[size] = *value * 1_us / table_trips_;
    } else {
      log_.fail(line_.number,
                "a read's latency is a round trip and a write's is not, and the log "
                "does not say which ran; name the file ib_write_lat or ib_read_lat");
    }
  }

  Log& log_;
  const LogLine& line_;
  int trips_;  ///< Of the verb last named; 0 while unknown
  int table_trips_ = 0;
  bool titled_ = false;
  std::size_t first_ = 0;
  std::size_t columns_ = 0;  ///< 0 outside a table
  std::size_t value_column_ = 0;
  bool latency_ = false;
  bool both_ways_ = false;
  Bandwidth unit_;
  std::string local_lid_;
  bool loopback_ = false;
  TimeBySize streams_;
  TimeBySize messages_;
  Warnings stream_warnings_;
  Warnings message_warnings_;
};

using PerftestFields = std::map<std::string, std::string, std::less<>>;

/// The fields of each report that --out_json wrote. Before 2024 it left out the quotes and kept
/// the last commas, so no JSON parser would do; no key or value that matters has a space.
std::vector<PerftestFields> perftest_reports(Log& log) {
  std::vector<PerftestFields> reports;
  std::string key;
  while (log.next()) {
    for (const std::string_view word : split_words(log.line().text, " \t\",:{}[]")) {
      const bool starts_part = word == "test_info" || word == "results";
      if (starts_part && (reports.empty() || reports.back().contains(word))) reports.emplace_back();
      if (!reports.empty()) reports.back().try_emplace(key, word);
      key = word;
    }
  }
  return reports;
}

}  // namespace

void read_perftest(Log& log) { PerftestReader(log).read(); }

/// The keys are those of perftest's src/perftest_parameters.c.
void read_perftest_json(Log& log) {
  TimeBySize streams;
  TimeBySize messages;
  for (PerftestFields& report : perftest_reports(log)) {
    const auto number = [&](const char* key) { return to_number(report[key]).value_or(0); };
    const std::string& test = report["test"];
    const Bytes size(number("MsgSize"));
    const int trips = trips_named_in(test);
    const double rate = number("BW_average");
    const double millions = number("MsgRate");
    if (report.contains("sl")) {
      log.leave_out(0, "report left out: figures per service level are not read");
    } else if (size > 0_B && rate > 0 && millions > 0) {
      // The file does not name the rate's unit, but the rate of messages shows it.
      const Bandwidth implied = size * millions / 1_us / rate;
      const bool gigabits = implied / perftest_megabyte > 1_Gbps / implied;
      streams[size] = stream_time(size, rate, gigabits ? 1_Gbps : perftest_megabyte, millions,
                                  contains(test, "Bidirectional"));
    } else if (size > 0_B && trips > 0 && number("t_avg") > 0) {
      // A run of a fixed duration has no typical time.
      messages[size] = number(report.contains("t_typical") ? "t_typical" : "t_avg") * 1_us / trips;
    } else {
      log.leave_out(0,
                    "report left out: it is cut short, or has no size or verb, as under --output");
    }
  }
  log.add_pair(Timed::stream, true, samples_of(streams));
  log.add_pair(Timed::message, true, samples_of(messages));
}

}  // namespace fabricsim
