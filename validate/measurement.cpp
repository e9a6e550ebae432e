#include "validate/measurement.hpp"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/names.hpp"
#include "validate/readers/readers.hpp"

namespace fabricsim {
namespace {

constexpr Bytes largest_log = 256_MiB;

/// A file has the format if it holds `all` these texts and, unless that is empty, `any` of those.
struct Format {
  std::string_view tool;
  void (*read)(Log& log);
  Words all;
  Words any;
  bool (*test)(std::string_view text) = nullptr;  ///< In place of the texts

  [[nodiscard]] bool recognises(std::string_view text) const {
    if (test != nullptr) return test(text);
    const auto holds = [&](std::string_view part) { return contains(text, part); };
    return std::ranges::all_of(all, holds) && (any.empty() || std::ranges::any_of(any, holds));
  }
};

/// A tool's rows are together.
const std::vector<Format> formats = {
    {"fabricsim probe", read_probe_log, {}, {}, is_probe_result},
    {"nccl-tests", read_nccl_tests, {}, {}, is_nccl_tests},
    {"nccl-tests", read_nccl_tests_json, {"\"args\""}, {"\"alg_bw\"", "\"nccl_version\""}},
    {"rccl-tests", read_rccl_tests_json, {"\"algBw\"", "\"busBw\""}},
    {"OSU", read_osu, {"OSU MPI"}},
    {"perftest", read_perftest, {"#bytes", "#iterations"}},
    {"perftest", read_perftest_json, {"test_info", "results"}, {"MsgSize", "Connection_type"}},
    {"fi_rma_bw", read_fabtests, {"usec/xfer"}},
    {"TransferBench", read_transferbench, {}, {"TransferBench v", "\\DST", "\\EXE+DST"}},
    {"rocm-bandwidth-test", read_rocm_matrix, {"copy peak bandwidth", "D/D"}},
    {"rocm-bandwidth-test", read_rocm_sweep, {"directional Benchmark Result"}},
    {"nvbandwidth", read_nvbandwidth, {"GPU(column)"}},
    {"nvbandwidth", read_nvbandwidth_json, {}, {}, is_nvbandwidth_json},
    {"p2pBandwidthLatencyTest", read_cuda_p2p_test, {}, {"P2P=Enabled", "P2P=Disabled"}},
};

/// Less the byte-order mark of an editor, and the no-break spaces of a web page.
std::string plain_text(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return boost::algorithm::replace_all_copy(std::string(text), "\xC2\xA0", " ");
}

[[noreturn]] void refuse_unknown_format(const std::string& file) {
  std::vector<std::string_view> tools;
  for (const Format& format : formats) {
    if (tools.empty() || tools.back() != format.tool) tools.push_back(format.tool);
  }
  throw InputError(file + ": no table of timings found",
                   "expected UTF-8 text from " + list_names(tools) +
                       ", with its column headings, or the JSON that such a tool writes");
}

}  // namespace

std::string_view Measurement::subject() const {
  if (timed == Timed::collective) return name_of(collective);
  return timed == Timed::message ? "latency" : "bandwidth";
}

Measurements read_measurements(std::string_view text, const std::string& file,
                               const LogHints& hints) {
  const std::string plain = plain_text(text);
  Measurements found;
  bool recognised = false;
  // A job's output can hold the tables of several tools.
  for (const Format& format : formats) {
    if (!format.recognises(plain)) continue;
    recognised = true;
    Log log(plain, file, format.tool, hints, found);
    format.read(log);
  }
  if (!recognised) refuse_unknown_format(file);
  if (found.tables.empty() && found.warnings.empty()) {
    found.warnings.push_back(
        {"left-out", file + ": left out: it has headings but no rows of timings"});
  }
  return found;
}

Measurements load_measurements(const std::vector<LogFile>& files) {
  Measurements all;
  for (const auto& [path, hints] : files) {
    const Measurements found = read_measurements(read_file(path, largest_log), path, hints);
    all.tables.insert(all.tables.end(), found.tables.begin(), found.tables.end());
    all.warnings.insert(all.warnings.end(), found.warnings.begin(), found.warnings.end());
  }
  if (all.tables.empty()) {
    std::string message = "no usable measurement";
    for (const Warning& warning : all.warnings) message += "\n  " + printable(warning.message);
    throw InputError(message);
  }
  return all;
}

}  // namespace fabricsim
