#include "report/data/trace.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/format.hpp"
#include "core/lists.hpp"
#include "core/version.hpp"
#include "fabrics/spec.hpp"
#include "study/param.hpp"
#include "workloads/jobs/plan.hpp"
#include "workloads/trace/timeline.hpp"
#include "workloads/training/layers.hpp"
#include "workloads/training/memory.hpp"
#include "workloads/training/timeline.hpp"

namespace fabricsim {
namespace {

constexpr std::size_t most_op_slices = 10'000;
constexpr std::uint32_t overview_process = 1;
constexpr std::uint32_t first_rank_process = 2;
constexpr std::uint32_t pipeline_process = first_rank_process + most_gpus;
constexpr std::uint32_t first_job_process = pipeline_process + 1;
constexpr std::uint32_t first_replay_process = first_job_process + most_jobs;

/// Perfetto counts whole nanoseconds, so slices must not overlap after rounding to them.
std::int64_t whole_ns(Duration date) { return std::llround(date / 1_ns); }
double trace_us(std::int64_t ns) { return static_cast<double>(ns) / 1000; }

struct TraceSlice {
  std::string name;
  std::string category;
  Duration start;
  Duration end;
  Json args;
};

class TraceWriter {
 public:
  void add_process(std::uint32_t process, const std::string& name, std::uint32_t place) {
    add({{"ph", "M"}, {"name", "process_name"}, {"pid", process}, {"args", {{"name", name}}}});
    add({{"ph", "M"},
         {"name", "process_sort_index"},
         {"pid", process},
         {"args", {{"sort_index", place}}}});
  }

  /// Slices on one thread must nest, so those that overlap go on threads of their own.
  void add_threads(std::uint32_t process, const std::string& thread_name,
                   std::vector<TraceSlice> slices) {
    std::ranges::stable_sort(slices, {}, &TraceSlice::start);
    using Thread = std::pair<std::int64_t, std::uint32_t>;  // When it is free, and its id
    std::priority_queue<Thread, std::vector<Thread>, std::greater<>> threads;
    for (const TraceSlice& slice : slices) {
      const std::int64_t start = whole_ns(slice.start);
      const std::int64_t end = whole_ns(slice.end);
      if (threads.empty() || threads.top().first > start) {
        threads.emplace(start, add_thread(process, thread_name));
      }
      const std::uint32_t thread = threads.top().second;
      threads.pop();
      threads.emplace(end, thread);
      add({{"ph", "X"},
           {"name", slice.name},
           {"cat", slice.category},
           {"pid", process},
           {"tid", thread},
           {"ts", trace_us(start)},
           {"dur", trace_us(end - start)},
           {"args", slice.args}});
    }
  }

  void add_counter(const std::string& tier, const LoadCurve& load, Duration end) {
    const std::vector<Bytes> totals = load.totals();
    if (std::ranges::max(totals) == Bytes()) return;
    const auto sample = [&](Duration date, double gigabytes_per_s) {
      add_sample(tier + " load", "GB/s", date, gigabytes_per_s);
    };
    Duration date;
    for (std::size_t bin = 0; bin < totals.size() && date < end; ++bin) {
      const Duration width = std::min(load.bin_width(), end - date);
      sample(date, std::round(1e6 * ((totals[bin] / width) / 1_GBps)) / 1e6);
      date = std::min(end, load.bin_width() * static_cast<double>(bin + 1));
    }
    sample(date, 0);
  }

  void add_queues(const TierPackets& tier, Duration interval, Duration end) {
    for (std::size_t index = 0; index <= tier.queue.size(); ++index) {
      const bool over = index == tier.queue.size();
      const Duration date = over ? end : interval * static_cast<double>(index);
      add_sample(tier.tier + " deepest queue", "bytes", date, over ? 0 : tier.queue[index].count());
      if (tier.counts.pauses == 0) continue;
      add_sample(tier.tier + " paused", "ports", date, over ? 0 : tier.paused_ports[index]);
    }
  }

  [[nodiscard]] std::string finish(const Json& about) const {
    return fmt::format(
        "{{\"displayTimeUnit\":\"ns\",\n\"otherData\":{},\n\"traceEvents\":[\n{}\n]}}\n",
        json_text(about, -1), events_);
  }

 private:
  void add_sample(const std::string& counter, const char* unit, Duration date, double value) {
    add({{"ph", "C"},
         {"name", counter},
         {"pid", overview_process},
         {"ts", trace_us(whole_ns(date))},
         {"args", {{unit, value}}}});
  }

  std::uint32_t add_thread(std::uint32_t process, const std::string& name) {
    add({{"ph", "M"},
         {"name", "thread_name"},
         {"pid", process},
         {"tid", next_thread_},
         {"args", {{"name", name}}}});
    return next_thread_++;
  }

  void add(const Json& event) { events_ += (events_.empty() ? "" : ",\n") + json_text(event, -1); }

  std::string events_;
  /// Above every process id, since a viewer takes a thread with its process's id for the main one.
  std::uint32_t next_thread_ = 10'000'000;
};

/// Of a merged job, the part that has this op or rank.
const JobPart& part_with(const Job& job, std::uint32_t JobPart::*first, std::uint32_t number) {
  return *std::prev(std::ranges::upper_bound(job.parts, number, {}, first));
}

std::string traced_rank_name(const Job& job, Rank rank) {
  if (job.parts.empty()) return fmt::format("rank {}", rank);
  const JobPart& part = part_with(job, &JobPart::first_rank, rank);
  return fmt::format("{}: rank {}", part.terms.name, rank - part.first_rank);
}

std::string traced_op_name(const Job& job, std::uint32_t op) {
  if (!job.parts.empty()) {
    const JobPart& part = part_with(job, &JobPart::first_op, op);
    const std::uint32_t own = (op - part.first_op - 1) % part.ops_per_run();
    return part.terms.name + ": " + traced_op_name(*part.job, own);
  }
  const Workload& workload = job.workload;
  if (std::holds_alternative<FlowsPlan>(job.plan)) return fmt::format("flow {}", op);
  if (op < workload.op_names.size() && !workload.op_names[op].empty()) return workload.op_names[op];
  const std::string& account = workload.account_names[workload.ops[op].account];
  if (workload.ops[op].pattern == Op::no_pattern) return "compute";
  return account.empty() ? job.collective : account;
}

/// Appends those of one run of `job`, whose first op is `first` in the outcome. Of very many ops,
/// those of rank 0 tell the most.
void add_op_slices(const Job& job, std::span<const Span> ops, std::size_t first, std::size_t most,
                   std::vector<TraceSlice>& slices) {
  const Workload& workload = job.workload;
  const std::vector<bool> shown = mapped(workload.groups, [&](const std::vector<JobRank>& group) {
    return ops.size() <= most || std::ranges::count(group, JobRank(0)) > 0;
  });
  // A listed flow's compute is only the wait for its start.
  const bool waits = std::holds_alternative<FlowsPlan>(job.plan);
  // A replay's other ops are only the delays between its collectives.
  const bool only_sending = std::holds_alternative<TracePlan>(job.plan);
  for (std::uint32_t op = 0; op < ops.size() && slices.size() < most; ++op) {
    const std::uint32_t group = workload.ops[op].group;
    if (!shown[group] || (only_sending && workload.ops[op].pattern == Op::no_pattern)) continue;
    slices.push_back({traced_op_name(job, op),
                      "op",
                      ops[op].start + (waits ? workload.ops[op].compute : Duration()),
                      ops[op].end,
                      {{"op", first + op}, {"ranks", workload.groups[group].size()}}});
  }
}

/// A process for each job, with its runs and their ops.
void add_jobs(TraceWriter& writer, const Job& job, const Outcome& outcome) {
  const std::size_t most = most_op_slices / job.parts.size();
  std::uint32_t process = first_job_process;
  for (const JobPart& part : job.parts) {
    std::vector<TraceSlice> runs;
    std::vector<TraceSlice> ops;
    for (const auto [start, end] : spans_of_runs(part, outcome)) {
      const std::size_t run = runs.size();
      if (run == most) break;
      add_op_slices(*part.job, ops_of_run(part, run, outcome),
                    part.first_op + run * part.ops_per_run() + 1, most, ops);
      runs.push_back({part.terms.name, "job", start, end, {{"run", run}}});
    }
    writer.add_process(process, "job " + part.terms.name, 0);
    writer.add_threads(process, "runs", std::move(runs));
    writer.add_threads(process++, "ops", std::move(ops));
  }
}

std::map<Rank, std::vector<TraceSlice>> message_slices(const TraceRecorder& recorded,
                                                       const Job& job) {
  std::map<Rank, std::vector<TraceSlice>> by_sender;
  for (const FlowRecord& flow : recorded.flows()) {
    by_sender[flow.source].push_back({fmt::format("{} to {}", to_text(flow.size), flow.destination),
                                      "message",
                                      flow.sent,
                                      flow.done,
                                      {{"op", traced_op_name(job, flow.op)},
                                       {"lane", flow.lane},
                                       {"step", flow.step},
                                       {"src", flow.source},
                                       {"dst", flow.destination},
                                       {"bytes", flow.size.count()},
                                       {"wait_ns", whole_ns(flow.draining - flow.sent)}}});
  }
  return by_sender;
}

std::vector<TraceSlice> stage_slices(const StageTimeline& stage) {
  constexpr std::array kinds = {"forward", "backward", "backward, inputs", "backward, weights"};
  std::vector<TraceSlice> slices;
  for (const auto& [pass, span] : stage.passes) {
    slices.push_back({kinds[static_cast<std::size_t>(pass.kind)],
                      "pass",
                      span.start,
                      span.end,
                      {{"microbatch", pass.microbatch}, {"chunk", pass.chunk}}});
  }
  const auto [start, end] = stage.optimizer;
  if (end > start) slices.push_back({"optimizer", "pass", start, end, Json::object()});
  return slices;
}

/// Returns the step's figures.
Json add_pipeline(TraceWriter& writer, const StepPlan& plan, const Job& job,
                  const Outcome& outcome) {
  const std::vector<GpuMemory> memory = memory_by_stage(plan.spec);
  const std::vector<StageTimeline> stages = stage_timelines(plan, job.workload, outcome);
  const std::optional<double> mfu = model_flops_utilization(plan.spec, outcome.time);
  writer.add_process(pipeline_process,
                     mfu ? fmt::format("pipeline, MFU {:.1f}%", 100 * *mfu) : "pipeline", 0);
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    writer.add_threads(pipeline_process,
                       fmt::format("stage {}, peak {}", stage, to_text(memory[stage].total())),
                       stage_slices(stages[stage]));
    writer.add_threads(pipeline_process, fmt::format("stage {}, dp", stage),
                       mapped(stages[stage].data_parallel, [](Span span) {
                         return TraceSlice{"dp", "traffic", span.start, span.end, Json::object()};
                       }));
  }
  Json figures = {
      {"memory_bytes", std::ranges::max(memory, {}, &GpuMemory::total).total().count()}};
  if (mfu) figures["mfu"] = *mfu;
  return figures;
}

/// Appends up to `most` of a rank's kernels, by stream. The step's clock may start after the first.
void add_streams(TraceWriter& writer, std::uint32_t process, const traces::RankTrace& own,
                 const std::vector<Span>& spans, std::size_t most) {
  std::map<std::string, std::vector<TraceSlice>> streams;
  for (std::size_t index = 0; index < spans.size() && most > 0; ++index) {
    const traces::Node& node = own.nodes[index];
    const bool sends = node.communication != traces::no_index;
    if ((node.stream == traces::no_index && !sends) || spans[index].end < Duration()) continue;
    --most;
    TraceSlice slice{own.names[node.name], sends ? "communication" : "work",
                     std::max(spans[index].start, Duration()), spans[index].end, Json::object()};
    if (sends) {
      const traces::Communication& made = own.communications[node.communication];
      slice.args["operation"] = traces::text_of(made.operation);
      if (made.size) slice.args["bytes"] = made.size->count();
    }
    streams[node.stream == traces::no_index ? "transfers" : own.names[node.stream]].push_back(
        std::move(slice));
  }
  for (auto& [name, slices] : streams) writer.add_threads(process, name, std::move(slices));
}

/// The first recorded ranks, each as predicted and as recorded. Returns how much that shows.
Json add_replay(TraceWriter& writer, const TracePlan& plan, const Outcome& outcome) {
  constexpr std::size_t most_nodes = 100'000;
  const traces::Recording& recording = plan.replay->recording;
  std::uint32_t process = first_replay_process;
  std::uint32_t trace = 0;
  for (std::size_t nodes = 0; trace < recording.ranks.size(); ++trace) {
    const traces::RankTrace& own = recording.ranks[trace];
    if ((nodes += own.nodes.size()) > most_nodes && trace > 0) break;
    const auto add = [&](const char* kind, const std::vector<Span>& spans) {
      writer.add_process(process, fmt::format("rank {}, {}", own.rank, kind), 0);
      add_streams(writer, process++, own, spans, most_nodes);
    };
    add("predicted", traces::predicted_spans(plan, trace, outcome));
    if (recording.has_dates()) add("recorded", traces::recorded_spans(*plan.replay, trace));
  }
  return {{"recorded_ranks_shown", trace}};
}

}  // namespace

std::string trace_json(const TraceRecorder& recorded, const Fabric& fabric, const Job& job,
                       const Outcome& outcome) {
  std::vector<TraceSlice> overview;
  if (job.parts.empty()) add_op_slices(job, outcome.ops, 0, most_op_slices, overview);
  for (const TraceRecorder::Skip& skip : recorded.skips()) {
    overview.push_back({"messages not simulated one by one",
                        "shortcut",
                        skip.from,
                        skip.to,
                        {{"op", traced_op_name(job, skip.op)}}});
  }
  TraceWriter writer;
  writer.add_process(overview_process, "run", overview_process);
  writer.add_threads(overview_process, "ops", std::move(overview));
  for (std::size_t tier = 0; tier < recorded.loads().size(); ++tier) {
    writer.add_counter(fabric.tier_names()[tier], recorded.loads()[tier], outcome.time);
  }
  for (const TierPackets& tier : outcome.packets.tiers) {
    writer.add_queues(tier, outcome.packets.interval, outcome.time);
  }
  for (auto& [rank, slices] : message_slices(recorded, job)) {
    const std::uint32_t process = first_rank_process + rank;
    writer.add_process(process, traced_rank_name(job, rank), process);
    writer.add_threads(process, "sends", std::move(slices));
  }
  if (!job.parts.empty()) add_jobs(writer, job, outcome);
  Json about = {{"version", 1},
                {"program_version", program_version()},
                {"time_s", outcome.time.seconds()},
                {"messages_simulated", recorded.flows_seen()},
                {"messages_shown", recorded.flows().size()}};
  if (const auto* const step = std::get_if<StepPlan>(&job.plan))
    about.update(add_pipeline(writer, *step, job, outcome));
  if (const auto* const replay = std::get_if<TracePlan>(&job.plan))
    about.update(add_replay(writer, *replay, outcome));
  return writer.finish(about);
}

}  // namespace fabricsim
