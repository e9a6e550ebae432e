#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/formats/trace/stream.hpp"
#include "workloads/trace/recording.hpp"

// The JSON of PyTorch's profiler. Dates and times are whole nanoseconds.
namespace fabricsim::traces {

struct Interval {
  std::int64_t start = 0;
  std::int64_t end = 0;
};

/// What one event says of a collective.
struct CollectiveArgs {
  std::string name;
  std::optional<Bytes> input;
  Bytes output;
  std::vector<std::uint64_t> splits;  ///< See Communication
  std::string group;
  std::string description;
  std::vector<Rank> members;  ///< As far as they are listed
  std::uint32_t group_size = 0;
  std::optional<Rank> first_member;
  std::uint32_t stride = 0;
  Rank peer = no_index;
  std::optional<std::int64_t> sequence;
};

/// A call of the CUDA or HIP runtime.
struct RuntimeCall : Interval {
  enum class Kind : std::uint8_t {
    other,
    blocking_copy,
    stream_wait,  ///< A stream is to wait for an event, while the CPU goes on
    stream_sync,
    event_sync,
    device_sync,
  };
  std::int64_t correlation = -1;
  std::uint32_t thread = 0;
  Kind kind = Kind::other;
};

/// A kernel, a copy or a fill.
struct GpuEvent : Interval {
  std::int64_t correlation = -1;
  std::uint32_t name = 0;
  std::uint32_t stream = 0;       ///< Its name
  std::uint32_t args = no_index;  ///< Into KinetoFile::args
  std::uint32_t call = no_index;  ///< Its launch
  Activity activity = Activity::compute;
};

/// A span of one thread around a collective's launch, or around a wait for one.
struct Annotation : Interval {
  enum class Kind : std::uint8_t { record, nccl, gloo };  // The first is record_param_comms
  Kind kind = Kind::record;
  std::uint32_t thread = 0;
  CollectiveArgs args;
};

/// What a call waits for, where the profiler was asked to record that.
struct CudaSync {
  std::uint32_t stream = no_index;
  std::uint32_t awaited_stream = no_index;
  std::int64_t event_record = -1;  ///< The correlation of the call that recorded the event
};

/// The events of one rank's file that a replay needs.
struct KinetoFile {
  std::string file;
  std::optional<Rank> rank;
  std::optional<std::uint32_t> world;
  std::map<std::string, ProcessGroup> groups;
  std::vector<std::string> names = {""};
  std::vector<CollectiveArgs> args;
  std::vector<RuntimeCall> calls;          ///< By correlation
  std::vector<GpuEvent> gpu_events;        ///< In the order of their launch
  std::vector<Annotation> annotations;     ///< By thread and start
  std::map<std::int64_t, CudaSync> syncs;  ///< By correlation
  std::map<std::uint32_t, Interval> steps;
  Interval whole;
  std::int64_t host_end = 0;  ///< Of the CPU's last event
  Warnings warnings;

  /// One whose call is missing counts as launched when it starts.
  [[nodiscard]] std::int64_t launch_of(const GpuEvent& event) const {
    return event.call == no_index ? event.start : calls[event.call].start;
  }
  [[nodiscard]] std::span<const GpuEvent> launched_in(Interval span) const;
};

/// Nothing if the JSON is of another kind, which `other` then names. Throws InputError.
[[nodiscard]] std::optional<KinetoFile> read_kineto(TraceStream& stream, std::string& other);
/// Sorts the events of a file that has just been read, and joins each kernel to its launch.
void link_events(KinetoFile& file);

/// The collectives and waits of one file, as its annotations tell them.
class KinetoCollectives {
 public:
  /// Groups are added to `trace`. The arguments must outlive it.
  KinetoCollectives(const KinetoFile& file, std::uint32_t world, RankTrace& trace);

  /// What an NCCL kernel does: one collective, or a batch of sends and receives. Ask in order.
  [[nodiscard]] std::vector<Communication> of(const GpuEvent& kernel);
  /// Whether the call is part of launching a collective, or of a recorded wait for one.
  [[nodiscard]] bool is_annotated(const RuntimeCall& call) const;
  /// When each `wait` for a collective was called.
  [[nodiscard]] std::vector<std::int64_t> waits() const;
  [[nodiscard]] bool assumed_groups() const { return assumed_groups_; }

 private:
  [[nodiscard]] const Annotation* around(const RuntimeCall& call, Annotation::Kind kind) const;
  Communication communication_of(const CollectiveArgs& args);
  std::uint32_t group_of(const CollectiveArgs& args);

  const KinetoFile& file_;
  std::uint32_t world_;
  RankTrace& trace_;
  std::vector<bool> launches_;  ///< By annotation: it holds the launch of an NCCL kernel
  std::vector<bool> used_;      ///< Likewise: a kernel has taken its size
  std::map<std::string, std::uint32_t> groups_;
  bool assumed_groups_ = false;
};

/// Adds one rank's graph of the work that it launched in `step`. The first gives the measured time.
void add_kineto_rank(const KinetoFile& file, Rank rank, Interval step, Recording& recording);

/// One step of a job, from the files of some or all of its ranks. Throws InputError.
[[nodiscard]] Recording kineto_recording(std::span<const KinetoFile> files,
                                         std::optional<std::uint32_t> step);

}  // namespace fabricsim::traces
