#include "input/formats/trace/kineto.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "core/errors.hpp"
#include "fabrics/spec.hpp"

namespace fabricsim::traces {
namespace {

/// Those in which the GPU was given work.
std::vector<std::uint32_t> busy_steps(const KinetoFile& file) {
  std::vector<std::uint32_t> steps;
  for (const auto& [number, span] : file.steps) {
    if (!file.launched_in(span).empty()) steps.push_back(number);
  }
  return steps;
}

std::string steps_text(const KinetoFile& file) {
  constexpr std::size_t most_listed = 8;
  const std::vector<std::uint32_t> steps = busy_steps(file);
  if (steps.empty()) return file.file + " has no ProfilerStep";
  if (steps.size() > most_listed)
    return fmt::format("{} has steps {} to {}", file.file, steps.front(), steps.back());
  return fmt::format("{} has step{} {}", file.file, steps.size() > 1 ? "s" : "",
                     fmt::join(steps, ", "));
}

/// Nothing if the files have no steps.
std::optional<std::uint32_t> choose_step(std::span<const KinetoFile> files,
                                         std::optional<std::uint32_t> asked) {
  std::vector<std::uint32_t> shared = asked ? std::vector{*asked} : busy_steps(files[0]);
  for (const KinetoFile& file : files) {
    const std::vector<std::uint32_t> own = busy_steps(file);
    const bool had_any = !shared.empty();
    std::erase_if(shared,
                  [&](std::uint32_t step) { return !std::ranges::binary_search(own, step); });
    if (!shared.empty() || (!had_any && own.empty())) continue;
    if (asked) throw InputError(fmt::format("there is no step {}: {}", *asked, steps_text(file)));
    throw InputError(
        fmt::format("the ranks share no step: {}, but {}", steps_text(files[0]), steps_text(file)));
  }
  if (shared.empty()) return std::nullopt;
  // Starting the profiler slows the first step, and stopping it the last.
  return shared[shared.size() > 2 ? 1 : 0];
}

/// Without `world_size`, the groups may show it. Those of the outermost dimension tile the job, so
/// that [0, 8] is of 16 ranks.
std::optional<std::uint32_t> world_of(std::span<const KinetoFile> files) {
  std::optional<std::uint32_t> world;
  std::set<std::uint64_t> spans;
  for (const KinetoFile& file : files) {
    if (file.world != files[0].world) {
      throw InputError(fmt::format("{} and {} differ in world_size, so they are not of one job",
                                   files[0].file, file.file));
    }
    for (const CollectiveArgs& args : file.args) {
      const Rank last = args.members.empty() ? 0 : std::ranges::max(args.members);
      if (args.group_size > 0) world = std::max({world.value_or(0), args.group_size, last + 1});
      if (args.members.size() > 1)
        spans.insert(std::uint64_t{args.group_size} * (args.members[1] - args.members[0]));
    }
    if (files.size() > 1) world = std::max<std::uint32_t>(world.value_or(0), files.size());
    if (world && file.rank) world = std::max(*world, *file.rank + 1);
  }
  if (const auto span = spans.lower_bound(world.value_or(0));
      world && span != spans.end() && *span <= most_gpus)
    world = static_cast<std::uint32_t>(*span);
  return files[0].world ? files[0].world : world;
}

/// The profiler dates some kernels zero. They are taken to start as soon as they could.
void redate_kernels(KinetoFile& file) {
  std::vector<std::int64_t> ends(file.names.size());  // By stream
  for (GpuEvent& event : file.gpu_events) {
    if (event.start == 0 && event.call != no_index && file.launch_of(event) > 0) {
      event.start = std::max(file.calls[event.call].end, ends[event.stream]);
      // A duration from zero is its end's date.
      event.end = event.end > file.whole.end - file.whole.start ? std::max(event.end, event.start)
                                                                : event.start + event.end;
      add_warnings(file.warnings,
                   {{"trace-assumed",
                     "some kernels are dated zero, and are taken to start as soon as they could"}});
    }
    ends[event.stream] = std::min(event.end, file.whole.end);
  }
}

}  // namespace

std::span<const GpuEvent> KinetoFile::launched_in(Interval span) const {
  const auto first_from = [&](std::int64_t date) {
    return std::ranges::partition_point(
        gpu_events, [&](const GpuEvent& event) { return launch_of(event) < date; });
  };
  return {first_from(span.start), first_from(span.end)};
}

void link_events(KinetoFile& file) {
  std::vector<RuntimeCall>& calls = file.calls;
  std::ranges::stable_sort(calls, {}, &RuntimeCall::correlation);
  for (GpuEvent& event : file.gpu_events) {
    const auto call =
        std::ranges::lower_bound(calls, event.correlation, {}, &RuntimeCall::correlation);
    if (event.correlation < 0 || call == calls.end() || call->correlation != event.correlation)
      continue;
    if (call->start < file.whole.start) continue;
    event.call = static_cast<std::uint32_t>(call - calls.begin());
  }
  // Work that was launched before the profiler started belongs to an earlier step.
  if (!file.steps.empty() && !calls.empty() && calls[0].correlation >= 0) {
    std::erase_if(file.gpu_events, [&](const GpuEvent& event) {
      return event.correlation >= 0 && event.correlation < calls[0].correlation;
    });
  }
  std::ranges::sort(file.gpu_events, {}, [&](const GpuEvent& event) {
    return std::tuple(file.launch_of(event), event.call, event.start, event.stream);
  });
  redate_kernels(file);
  std::ranges::stable_sort(file.annotations, {}, [](const Annotation& each) {
    return std::tuple(each.thread, each.start, each.kind);
  });
}

Recording kineto_recording(std::span<const KinetoFile> files, std::optional<std::uint32_t> step) {
  for (const KinetoFile& file : files) {
    if (!file.launched_in(file.whole).empty()) continue;
    throw InputError(file.file + " has no GPU events, so there are no kernels to replay",
                     "profile a job that runs on GPUs, with ProfilerActivity.CUDA");
  }
  step = choose_step(files, step);
  Recording recording{.format = Format::kineto,
                      .step = step ? fmt::format("ProfilerStep#{}", *step) : "",
                      .job_ranks = world_of(files)};
  if (recording.job_ranks && !files[0].world) {
    recording.warnings.push_back(
        {"trace-assumed", fmt::format("the trace has no distributedInfo.world_size, so the job is "
                                      "taken to have the {} ranks that its groups and files show",
                                      *recording.job_ranks)});
  }
  const auto communicates = [](const GpuEvent& of) {
    return of.activity == Activity::communication;
  };
  if (!recording.job_ranks && std::ranges::none_of(files[0].gpu_events, communicates))
    recording.job_ranks = 1;
  recording.world = recording.job_ranks.value_or(1);

  std::map<Rank, const KinetoFile*> by_rank;
  for (const KinetoFile& file : files) {
    const bool is_alone = !file.world && recording.world == 1;
    const Rank rank = is_alone ? 0 : file.rank.value_or(&file - files.data());
    if (rank >= recording.world) {
      throw InputError(
          fmt::format("{} is of rank {}, in a job of {}", file.file, rank, recording.world));
    }
    if (const auto [other, is_new] = by_rank.try_emplace(rank, &file); !is_new) {
      throw InputError(
          fmt::format("{} and {} are both of rank {}", other->second->file, file.file, rank),
          "keep one file for each rank in the folder");
    }
    if (file.rank || files.size() == 1) continue;
    add_warnings(
        recording.warnings,
        {{"trace-assumed", "the files name no ranks, so they count in the order of their names"}});
  }
  recording.ranks.reserve(files.size());
  for (const auto& [rank, file] : by_rank)
    add_kineto_rank(*file, rank, step ? file->steps.at(*step) : file->whole, recording);
  return recording;
}

}  // namespace fabricsim::traces
