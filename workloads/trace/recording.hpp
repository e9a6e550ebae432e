#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/ids.hpp"
#include "core/units.hpp"
#include "core/warnings.hpp"

// One step of a job, as any format of trace gives it: a graph of work for each recorded rank.
namespace fabricsim::traces {

inline constexpr std::uint32_t no_index = std::numeric_limits<std::uint32_t>::max();

enum class Format : std::uint8_t { kineto, chakra, simai };
inline constexpr std::array<std::string_view, 3> format_names = {"kineto", "chakra", "simai"};

/// Those up to `reduce` are in the order of Collective.
enum class Operation : std::uint8_t {
  allreduce,
  reducescatter,
  allgather,
  alltoall,
  broadcast,
  reduce,
  barrier,
  gather,
  scatter,
  send,
  recv,
  unknown,
};
inline constexpr std::array<std::string_view, 12> operation_names = {
    "allreduce", "reducescatter", "allgather", "alltoall", "broadcast", "reduce",
    "barrier",   "gather",        "scatter",   "send",     "recv",      "unknown"};

[[nodiscard]] constexpr std::string_view text_of(Operation operation) {
  return operation_names[static_cast<std::size_t>(operation)];
}
[[nodiscard]] constexpr bool is_transfer(Operation operation) {
  return operation == Operation::send || operation == Operation::recv;
}

struct ProcessGroup {
  std::string name;
  std::vector<Rank> members;  ///< Rising, once matched. Empty: all ranks
  std::string description;
  std::optional<bool> data_parallel;  ///< If the format says
};

/// One rank's part in a collective, or its end of a transfer.
struct Communication {
  Operation operation = Operation::unknown;
  std::uint32_t group = no_index;  ///< Into RankTrace::groups
  Rank peer = no_index;            ///< Of a transfer
  std::optional<Bytes> size;       ///< Its input; in SimAI's text, the whole buffer
  Bytes output;                    ///< Of an all-to-all, if it is known
  /// The shares of an all-to-all's input, by peer, as far as they are listed. Empty: equal ones.
  std::vector<std::uint64_t> splits;
  std::int64_t tag = 0;
  std::optional<std::int64_t> sequence;  ///< Its position in its group, if that is recorded
};

enum class Activity : std::uint8_t { host, compute, copy, communication };

/// A node starts no sooner than `lag` after the end of `node`.
struct Wait {
  std::uint32_t node = no_index;  ///< Or else the start of the step
  Duration lag;
};

struct Node {
  Activity activity = Activity::host;
  std::uint32_t name = 0;           ///< Into RankTrace::names
  std::uint32_t stream = no_index;  ///< Likewise
  std::uint32_t communication = no_index;
  Duration time;   ///< As recorded, so a collective's includes its wait for its peers
  Duration start;  ///< As recorded, from the start of the step
  std::uint32_t waits_end = 0;
};

struct RankTrace {
  Rank rank = 0;
  std::string file;
  std::vector<Node> nodes;  ///< The step ends with the last
  std::vector<Wait> waits;
  std::vector<Communication> communications;
  std::vector<ProcessGroup> groups;
  std::vector<std::string> names = {""};
  Duration compute;  ///< Of a format without dates: the sum of all that it calls compute

  /// The node takes the waits that were appended since the last one. Returns its index.
  std::uint32_t add(Node node, const std::optional<Communication>& communication = {}) {
    node.waits_end = static_cast<std::uint32_t>(waits.size());
    if (communication) {
      node.communication = static_cast<std::uint32_t>(communications.size());
      communications.push_back(*communication);
    }
    nodes.push_back(node);
    return static_cast<std::uint32_t>(nodes.size() - 1);
  }
  [[nodiscard]] std::span<const Wait> waits_of(std::uint32_t node) const {
    return {waits.data() + (node == 0 ? 0 : nodes[node - 1].waits_end),
            waits.data() + nodes[node].waits_end};
  }
};

struct Recording {
  Format format = Format::kineto;
  std::string step;              ///< Such as "ProfilerStep#5"; empty for the whole trace
  std::vector<RankTrace> ranks;  ///< By rising rank
  std::uint32_t world = 1;       ///< The ranks that the groups are numbered within
  /// The job's ranks, a multiple of `world`. Unset if the trace does not say.
  std::optional<std::uint32_t> job_ranks;
  std::uint32_t stages = 1;          ///< Runs of ranks that all play the trace, each by itself
  std::optional<Duration> measured;  ///< On the lowest rank
  Warnings warnings;

  /// Only the profiler records when each kernel ran, and the order on each stream.
  [[nodiscard]] bool has_dates() const { return format == Format::kineto; }
};

}  // namespace fabricsim::traces
