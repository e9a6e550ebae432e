#include <algorithm>
#include <utility>

#include "core/names.hpp"
#include "validate/readers/readers.hpp"

namespace fabricsim {
namespace {

struct OsuTable {
  std::size_t line = 0;
  std::string title;  ///< "OSU MPI-CUDA Bandwidth Test v7.5"
  std::uint64_t nodes = 0;
  bool failed = false;
  std::vector<Sample> rows;  ///< Times as if the second column were microseconds
  std::size_t first = 0;     ///< How many words a launcher puts before each line
  std::size_t columns = 0;   ///< Of the first row
  Warnings warnings;
};

/// From an echoed "srun -N2" or "srun --nodes=2"; 0 if there is none.
std::uint64_t nodes_of_srun(const LogLine& line) {
  const Words counts = option_values(line.words, {"--nodes=", "--nodes", "-N"});
  return counts.empty() ? 0 : to_whole_number(counts[0]).value_or(0);
}

/// The words between "MPI" or "MPI-CUDA" and "Test": "Bandwidth", "Allreduce Latency".
std::string test_name(std::string_view title) {
  title = title.substr(0, title.find(" Test"));
  const std::size_t start = title.find(' ', title.find("MPI"));
  return start == title.npos ? std::string(title) : std::string(title.substr(start + 1));
}

void add_osu_table(OsuTable table, Log& log) {
  if (table.line == 0) return;
  const auto leave_out = [&](const std::string& why) {
    log.leave_out(table.line, "table left out: " + why);
  };
  const std::string name = test_name(table.title);
  const bool both_ways = same_name(name, "Bi-Directional Bandwidth");
  const bool stream = both_ways || same_name(name, "Bandwidth");
  if (!stream && !same_name(name, "Latency")) {
    return leave_out(in_quotes(name) + " is not osu_bw, osu_bibw or osu_latency");
  }
  if (table.rows.empty() && table.warnings.empty()) return leave_out("it has no rows");
  if (table.failed) return leave_out("the run failed its data check");
  const std::uint64_t nodes = table.nodes > 0 ? table.nodes : log.hints().nodes;
  if (nodes == 0) {
    log.fail(table.line, "OSU does not say where its two ranks ran; pass --nodes 2 or --nodes 1");
  }
  if (nodes == 1 && !contains(table.title, "MPI-")) {
    return leave_out("host memory within one node says nothing of the links between GPUs");
  }
  if (stream) {
    for (auto& [size, time] : table.rows) {
      const Bandwidth rate = (time / 1_us) * 1_GBps / 1000;
      time = size / (both_ways ? rate / 2 : rate);
    }
  }
  log.add_pair(stream ? Timed::stream : Timed::message, nodes > 1, std::move(table.rows),
               std::move(table.warnings));
}

/// A row is a size, larger than the one before, and as many figures and verdicts as the first had.
void read_osu_row(OsuTable& table, const Log& log) {
  const LogLine& line = log.line();
  if (line.words.size() < table.first + 2) return;
  const WordSpan words = WordSpan(line.words).subspan(table.first);
  const std::optional<std::uint64_t> count = to_whole_number(words[0]);
  const auto is_figure = [](std::string_view word) {
    return word.find_first_not_of("0123456789.,e+") == word.npos || word == "Pass" ||
           word == "Fail";
  };
  if (!count || to_whole_number(words[1]) || !std::ranges::all_of(words, is_figure)) return;
  const Bytes size(static_cast<double>(*count));
  if (!table.rows.empty() && (words.size() != table.columns || size <= table.rows.back().size)) {
    return;
  }
  table.columns = words.size();
  table.failed = table.failed || line.find("Fail");
  if (const std::optional<double> value = to_number(words[1])) {
    table.rows.push_back({size, *value * 1_us});
  } else {
    table.warnings.push_back(log.warning("left-out", line.number,
                                         "row left out: expected a size and a number such as 1.5"));
  }
}

}  // namespace

void read_osu(Log& log) {
  const LogLine& line = log.line();
  OsuTable table;
  std::uint64_t nodes = 0;
  while (log.next()) {
    if (line.find("srun")) nodes = nodes_of_srun(line);
    const std::optional<std::size_t> name = line.find("OSU");
    if (name && line.has("OSU MPI") && line.find("Test")) {
      add_osu_table(std::move(table), log);
      const std::size_t first = line.find("#").value_or(*name);
      table = {.line = line.number, .title = line.text, .nodes = nodes, .first = first};
    } else if (table.line > 0) {
      read_osu_row(table, log);
    }
  }
  add_osu_table(std::move(table), log);
}

}  // namespace fabricsim
