#include <algorithm>
#include <deque>
#include <queue>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "input/formats/trace/kineto.hpp"

namespace fabricsim::traces {
namespace {

using Nanoseconds = std::int64_t;

Duration duration_of(Nanoseconds time) { return Duration(static_cast<double>(time) / 1e9); }

/// How far the CPU's and the GPU's clocks may disagree, and the least delay that needs a cause.
constexpr Nanoseconds jitter = 10'000;
/// CUDA queues about 1,024 launches, and then blocks the next.
constexpr std::size_t deep_queue = 512;

Nanoseconds lower_quartile(std::vector<Nanoseconds> times) {
  if (times.empty()) return 0;
  const auto quartile = times.begin() + static_cast<std::ptrdiff_t>(times.size() / 4);
  std::ranges::nth_element(times, quartile);
  return *quartile;
}

/// DeepEP, NVSHMEM, and the all-reduces of vLLM, FlashInfer and Transformer Engine.
bool looks_like_communication(std::string_view kernel) {
  std::string name = lower_case(kernel.substr(0, kernel.find_first_of("<(")));
  std::erase(name, '_');
  return contains(name, "allreduce", "allgather", "reducescatter", "alltoall", "crossdevicereduce",
                  "deepep", "internode", "intranode", "nvshmem", "userbuffers", "mscclpp");
}

/// Makes the graph of one rank's step. Each node starts as recorded so long as all that it waits
/// for ends as recorded. The CPU is one chain, since PyTorch's threads take turns.
class StepGraph {
 public:
  StepGraph(const KinetoFile& file, Interval step, std::uint32_t world, RankTrace& trace)
      : file_(file),
        step_(step),
        events_(file.launched_in(step)),
        trace_(trace),
        collectives_(file, world, trace) {
    trace.names = file.names;
    trace.nodes.reserve(events_.size() + events_.size() / 8 + 1);
    trace.waits.reserve(3 * events_.size());
    find_time_zero();
    find_usual_gaps();
  }

  void build() {
    const std::vector<HostEvent> host = host_events();
    auto next = host.begin();
    for (next_ = 0; next_ <= events_.size();) {
      if (next != host.end() && (next_ == events_.size() || next->date < next_launch())) {
        add_host_event(*next++);
      } else if (++next_ <= events_.size()) {
        add_gpu_event(events_[next_ - 1]);
      }
    }
    // Without launches nothing is known of the CPU, so what follows the last kernel waits for it.
    const bool has_cpu = !launching_threads_.empty();
    const Nanoseconds tail = has_cpu ? 0 : std::max<Nanoseconds>(step_.end - gpu_end_, 0);
    for (const auto& [name, stream] : streams_) {
      if (!stream.empty()) trace_.waits.push_back({stream.back().node, duration_of(tail)});
    }
    const Nanoseconds on_cpu = std::min(step_.end, file_.host_end) - step_.start;
    if (has_cpu) trace_.waits.push_back({cpu_.node, duration_of(zero_ + on_cpu - cpu_.end)});
    trace_.add({});
  }

  /// The profiler's step, unless the CPU ran ahead of the GPU all through it.
  [[nodiscard]] Duration measured() const {
    const Nanoseconds on_cpu = step_.end - step_.start;
    return duration_of(outlasts_step() ? gpu_end_ - zero_ : on_cpu);
  }

  [[nodiscard]] Warnings warnings() const {
    Warnings found;
    if (outlasts_step()) {
      found.push_back(
          {"trace-assumed",
           fmt::format("the CPU ran ahead and took {} for the step, so the time is that "
                       "of the GPU's work",
                       to_text(duration_of(step_.end - step_.start)))});
    }
    if (launching_threads_.empty()) {
      found.push_back(
          {"trace-assumed",
           "the trace has no launches, so each kernel keeps its gap from the one before"});
    }
    if (collectives_.assumed_groups()) {
      found.push_back({"trace-assumed",
                       "the trace names no process groups, so each collective runs on all ranks"});
    }
    if (has_side_collectives_ && !knows_waits_) {
      found.push_back({"trace-assumed",
                       "which kernels wait for each collective is inferred from their timing; "
                       "profile with enable_cuda_sync_events to record it"});
    }
    add_unreplayed(found);
    return found;
  }

 private:
  /// A node, as something to wait for.
  struct Done {
    std::uint32_t node = no_index;
    Nanoseconds end = 0;
    std::int64_t correlation = -1;
  };
  /// The new node could start at `ready`, for all that `from` cares.
  struct Edge {
    Done from;
    Nanoseconds ready = 0;
  };
  struct HostEvent {
    Nanoseconds date = 0;
    const RuntimeCall* call = nullptr;  ///< Null for a `wait` on a collective
  };

  [[nodiscard]] Nanoseconds next_launch() const { return file_.launch_of(events_[next_]); }
  [[nodiscard]] bool outlasts_step() const {
    return static_cast<double>(gpu_end_ - zero_) >
           1.03 * static_cast<double>(step_.end - step_.start);
  }

  /// The GPU's work overruns the step, as the last step's overran into this one. The clock starts
  /// that much late, so that the step is timed from one end of the GPU's work to the next.
  void find_time_zero() {
    Nanoseconds free = std::ranges::min(events_, {}, &GpuEvent::start).start;
    for (const GpuEvent& earlier : std::span(file_.gpu_events.data(), events_.data())) {
      if (earlier.end <= step_.start) continue;
      free = std::max(free, earlier.end);
      backlog_[earlier.stream] = earlier.end;
      queued_.push(earlier.end);
    }
    gpu_end_ = std::ranges::max(events_, {}, &GpuEvent::end).end;
    zero_ =
        step_.start + std::max<Nanoseconds>(std::min(gpu_end_ - step_.end, free - step_.start), 0);
    cpu_.end = zero_;
  }

  /// What a launch, or the kernel before, would cost a kernel that did not have to wait for it.
  void find_usual_gaps() {
    std::vector<Nanoseconds> launches;
    std::vector<Nanoseconds> gaps;
    std::map<std::uint32_t, Nanoseconds> ends;
    for (const GpuEvent& event : events_) {
      const Nanoseconds last_end = std::exchange(ends[event.stream], event.end);
      if (event.call == no_index) continue;
      const RuntimeCall& call = file_.calls[event.call];
      launching_threads_.insert(call.thread);
      launches.push_back(call.end - call.start);
      if (call.end < last_end) gaps.push_back(event.start - last_end);
    }
    // Where most launches block, or most kernels wait for other streams, the quartiles show that.
    usual_launch_ = std::min(lower_quartile(std::move(launches)), jitter);
    usual_gap_ = std::clamp<Nanoseconds>(lower_quartile(std::move(gaps)), 0, jitter);
  }

  std::vector<HostEvent> host_events() {
    using enum RuntimeCall::Kind;
    std::vector<HostEvent> found;
    for (const RuntimeCall& call : file_.calls) {
      if (call.kind < stream_wait || !launching_threads_.contains(call.thread)) continue;
      found.push_back({call.start, &call});
      const auto sync = file_.syncs.find(call.correlation);
      knows_waits_ = knows_waits_ || (call.kind == stream_wait && sync != file_.syncs.end() &&
                                      sync->second.awaited_stream != no_index);
    }
    if (!knows_waits_) {
      for (const Nanoseconds date : collectives_.waits()) found.push_back({date});
    }
    std::erase_if(found,
                  [&](HostEvent of) { return of.date < step_.start || of.date >= step_.end; });
    std::ranges::stable_sort(found, {}, &HostEvent::date);
    return found;
  }

  void add_host_event(const HostEvent& event) {
    using enum RuntimeCall::Kind;
    if (event.call == nullptr) return waits_.push_back(true);
    const RuntimeCall& call = *event.call;
    const auto found = file_.syncs.find(call.correlation);
    const CudaSync sync = found == file_.syncs.end() ? CudaSync() : found->second;
    if (call.kind == stream_wait) {
      if (knows_waits_) return add_stream_wait(sync, call);
      if (!collectives_.is_annotated(call)) waits_.push_back(false);
      return;
    }
    if (call.kind == device_sync) {
      for (const auto& [name, stream] : streams_) wait_for_stream(name, 0);
    } else if (call.kind == stream_sync && sync.stream != no_index) {
      wait_for_stream(sync.stream, 0);
    } else if (!wait_for_event(sync, 0)) {
      const Nanoseconds end = call.end + jitter;
      if (call.kind == stream_sync && last_compute_.end <= end) wait_for(last_compute_, 0);
      if (call.kind == stream_sync) take_waits(end, /*for_good=*/true);
      if (const Done last = last_to_end(call.end); last.end > call.start) wait_for(last, 0);
    }
    block_cpu(call);
  }

  /// It stands on its stream, so that a wait for that stream includes it.
  void add_stream_wait(const CudaSync& sync, const RuntimeCall& call) {
    if (sync.stream == no_index || !wait_for_event(sync, 0)) return;
    wait_for_stream(sync.stream, 0);
    const Nanoseconds end = std::ranges::max(edges_, {}, &Edge::ready).ready;
    streams_[sync.stream].push_back({add_node({}, {end, end}), end, call.correlation});
  }

  /// The call's time is a wait for the edges, and no work. While one thread waits another may
  /// launch, and then the step goes on without it.
  void block_cpu(const RuntimeCall& call) {
    if (edges_.empty() || (next_ < events_.size() && next_launch() < call.end))
      return edges_.clear();
    edges_.push_back({cpu_, call.start});
    cpu_ = {add_node({}, {call.end, call.end}), call.end};
  }

  void add_gpu_event(const GpuEvent& event) {
    const bool communicates = event.activity == Activity::communication;
    const Nanoseconds launch = file_.launch_of(event);
    const RuntimeCall* const call = event.call == no_index ? nullptr : &file_.calls[event.call];
    if (call != nullptr || streams_[event.stream].empty())
      edges_.push_back({cpu_, launch + usual_launch_});
    wait_for_stream(event.stream, usual_gap_);
    if (const auto earlier = backlog_.extract(event.stream))
      edges_.push_back({{no_index, zero_}, earlier.mapped() + usual_gap_});
    const bool beside = communicates && event.stream != compute_stream_;
    if (!knows_waits_ && beside && last_compute_.end <= event.start)
      wait_for(last_compute_, usual_gap_);
    take_waits(event.start, /*for_good=*/!beside);
    explain_delay(event.start);

    const Done done{add_work(event), event.end, event.correlation};
    streams_[event.stream].push_back(done);
    has_side_collectives_ = has_side_collectives_ || beside;
    if (beside && !knows_waits_) unawaited_.push_back(done);
    if (!communicates) std::tie(last_compute_, compute_stream_) = std::tie(done, event.stream);
    if (call != nullptr) end_launch(*call, event, done);
  }

  /// The parts of a batch run at once.
  std::uint32_t add_work(const GpuEvent& event) {
    const Node node{event.activity, event.name, event.stream};
    if (event.activity != Activity::communication) return add_node(node, event);
    const std::vector<Communication> parts = collectives_.of(event);
    if (parts.size() == 1) return add_node(node, event, parts[0]);
    const std::vector<Edge> edges = edges_;
    std::vector<Edge> ends;
    for (const Communication& part : parts) {
      edges_ = edges;
      ends.push_back({{add_node(node, event, part), event.end}, event.end});
    }
    edges_ = ends;
    return add_node({}, {event.end, event.end});
  }

  void end_launch(const RuntimeCall& call, const GpuEvent& event, const Done& done) {
    while (!queued_.empty() && queued_.top() <= call.start) queued_.pop();
    queued_.push(event.end);
    if (next_ < events_.size() && events_[next_].call == event.call) return;  // A graph has more
    const bool may_block =
        call.kind == RuntimeCall::Kind::blocking_copy ||
        (event.activity == Activity::copy && contains(file_.names[event.name], "Pageable"));
    if (may_block && event.end <= call.end + jitter) {
      wait_for(done, 0);
      block_cpu(call);
    } else if (queued_.size() > deep_queue) {
      // The call waited for room in the queue, so it would be as quick as any if the GPU were.
      cpu_.end += std::max<Nanoseconds>(call.end - call.start - usual_launch_, 0);
    }
  }

  /// The trace does not say which collective a wait is for. It is one that had ended: the newest
  /// for a `wait`, which tends to follow its launch, and the oldest for a bare event, as in DDP.
  void take_waits(Nanoseconds by, bool for_good) {
    const auto had_ended = [&](const Done& done) { return done.end <= by; };
    for (const bool is_named : waits_) {
      auto found = std::ranges::find_if(unawaited_, had_ended);
      if (found == unawaited_.end()) break;
      if (is_named)
        found = std::find_if(unawaited_.rbegin(), unawaited_.rend(), had_ended).base() - 1;
      wait_for(*found, usual_gap_);
      if (!for_good) return;
      unawaited_.erase(found);
    }
    if (for_good) waits_.clear();
  }

  /// Work that starts late, and just as other work ends, has waited for that.
  void explain_delay(Nanoseconds start) {
    const Nanoseconds delay = start - std::ranges::max(edges_, {}, &Edge::ready).ready;
    if (delay <= jitter) return;
    const Done last = last_to_end(start);
    if (last.node == no_index || start - last.end > delay / 2) return;
    wait_for(last, usual_gap_);
    if (trace_.nodes[last.node].activity != Activity::communication) return;
    std::erase_if(unawaited_, [&](const Done& done) { return done.node == last.node; });
  }

  [[nodiscard]] Done last_to_end(Nanoseconds by) const {
    Done last;
    for (const auto& [name, stream] : streams_) {
      const auto later = std::partition_point(stream.begin(), stream.end(),
                                              [&](const Done& done) { return done.end <= by; });
      if (later != stream.begin() && std::prev(later)->end >= last.end) last = *std::prev(later);
    }
    return last;
  }

  void wait_for(const Done& done, Nanoseconds gap) {
    if (done.node != no_index) edges_.push_back({done, done.end + gap});
  }
  void wait_for_stream(std::uint32_t name, Nanoseconds gap) {
    if (!streams_[name].empty()) wait_for(streams_[name].back(), gap);
  }
  /// An event stands for all that was launched on its stream before it was recorded.
  bool wait_for_event(const CudaSync& sync, Nanoseconds gap) {
    if (sync.awaited_stream == no_index) return false;
    const std::vector<Done>& stream = streams_[sync.awaited_stream];
    const auto later = std::partition_point(stream.begin(), stream.end(), [&](const Done& done) {
      return done.correlation < sync.event_record;
    });
    if (later != stream.begin()) wait_for(*std::prev(later), gap);
    return later != stream.begin();
  }

  /// Takes the edges. Any delay that is left goes to the one that came last.
  std::uint32_t add_node(Node node, Interval span, const std::optional<Communication>& part = {}) {
    std::ranges::max_element(edges_, {}, &Edge::ready)->ready = span.start;
    for (const auto& [from, ready] : edges_)
      trace_.waits.push_back({from.node, duration_of(std::min(ready, span.start) - from.end)});
    edges_.clear();
    node.start = duration_of(span.start - zero_);
    node.time = duration_of(span.end - span.start);
    return trace_.add(node, part);
  }

  void add_unreplayed(Warnings& warnings) const {
    std::map<std::uint32_t, std::pair<std::size_t, Nanoseconds>> by_name;
    for (const GpuEvent& event : events_) {
      if (event.activity != Activity::compute) continue;
      ++by_name[event.name].first;
      by_name[event.name].second += event.end - event.start;
    }
    std::map<std::string, std::pair<std::size_t, Nanoseconds>> kept;
    for (const auto& [name, total] : by_name) {
      std::string_view kernel = file_.names[name];
      for (const std::string_view noise : {"void ", "(anonymous namespace)::"}) {
        if (const auto at = kernel.find(noise); at < kernel.find('<'))
          kernel.remove_prefix(at + noise.size());
      }
      if (!looks_like_communication(kernel)) continue;
      auto& [count, time] = kept[in_quotes(kernel.substr(0, kernel.find_first_of("<(")))];
      count += total.first;
      time += total.second;
    }
    for (const auto& [name, total] : kept) {
      warnings.push_back(
          {"not-replayed",
           fmt::format("the kernel {} seems to communicate without NCCL, and gives no "
                       "sizes, so on any fabric it counts as compute: {} in {} launches",
                       name, to_text(duration_of(total.second)), grouped(total.first))});
    }
    const auto on_cpu = std::ranges::count_if(file_.annotations, [&](const Annotation& each) {
      return each.kind == Annotation::Kind::gloo && each.start >= step_.start &&
             each.start < step_.end;
    });
    if (on_cpu == 0) return;
    warnings.push_back(
        {"not-replayed", fmt::format("Gloo's collectives ({}) keep their recorded time "
                                     "on the CPU, on any fabric",
                                     grouped(on_cpu))});
  }

  const KinetoFile& file_;
  Interval step_;
  std::span<const GpuEvent> events_;
  RankTrace& trace_;
  KinetoCollectives collectives_;
  Nanoseconds zero_ = 0;
  Nanoseconds gpu_end_ = 0;
  Nanoseconds usual_launch_ = 0;
  Nanoseconds usual_gap_ = 0;
  std::set<std::uint32_t> launching_threads_;
  bool knows_waits_ = false;  ///< The trace says what each stream waits for
  bool has_side_collectives_ = false;

  std::size_t next_ = 0;  ///< The first event that has not been launched
  Done cpu_;              ///< The CPU's last wait
  std::map<std::uint32_t, std::vector<Done>> streams_;
  std::map<std::uint32_t, Nanoseconds> backlog_;  ///< By stream: the end of earlier steps' work
  std::priority_queue<Nanoseconds, std::vector<Nanoseconds>, std::greater<>> queued_;  ///< Ends
  Done last_compute_;
  std::uint32_t compute_stream_ = no_index;
  std::deque<Done> unawaited_;  ///< Collectives on streams of their own
  std::vector<bool> waits_;     ///< Since the last compute; true for a `wait`, false for an event
  std::vector<Edge> edges_;     ///< Of the next node
};

}  // namespace

void add_kineto_rank(const KinetoFile& file, Rank rank, Interval step, Recording& recording) {
  StepGraph graph(file, step, recording.world,
                  recording.ranks.emplace_back(RankTrace{rank, file.file}));
  graph.build();
  add_warnings(recording.warnings, file.warnings);
  if (recording.ranks.size() > 1) return;
  recording.measured = graph.measured();
  add_warnings(recording.warnings, graph.warnings());
}

}  // namespace fabricsim::traces
