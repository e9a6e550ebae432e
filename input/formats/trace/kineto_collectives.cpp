#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "core/text.hpp"
#include "input/formats/trace/kineto.hpp"

namespace fabricsim::traces {
namespace {

/// Spellings vary, as in `allreduce`, `all_reduce_barrier` and `_all_gather_base`.
Operation operation_named(std::string_view name) {
  using enum Operation;
  std::string word = lower_case(name);
  std::erase_if(word, [](char letter) { return letter == '_' || letter == ' '; });
  if (contains(word, "barrier")) return barrier;
  for (const Operation operation : {allreduce, reducescatter, allgather, alltoall, broadcast,
                                    reduce, gather, scatter, send, recv}) {
    if (word.starts_with(text_of(operation))) return operation;
  }
  return unknown;
}

}  // namespace

KinetoCollectives::KinetoCollectives(const KinetoFile& file, std::uint32_t world, RankTrace& trace)
    : file_(file),
      world_(world),
      trace_(trace),
      launches_(file.annotations.size()),
      used_(file.annotations.size()) {
  for (const GpuEvent& event : file.gpu_events) {
    if (event.activity != Activity::communication || event.call == no_index) continue;
    if (const Annotation* const record = around(file.calls[event.call], Annotation::Kind::record))
      launches_[record - file.annotations.data()] = true;
  }
}

const Annotation* KinetoCollectives::around(const RuntimeCall& call, Annotation::Kind kind) const {
  constexpr int deepest = 4;
  auto next = std::ranges::upper_bound(
      file_.annotations, std::pair(call.thread, call.start), {},
      [](const Annotation& each) { return std::pair(each.thread, each.start); });
  for (int looked = 0; looked < deepest && next != file_.annotations.begin(); ++looked) {
    const Annotation& each = *--next;
    if (each.kind == kind && each.thread == call.thread && each.end >= call.start) return &each;
  }
  return nullptr;
}

bool KinetoCollectives::is_annotated(const RuntimeCall& call) const {
  return around(call, Annotation::Kind::record) || around(call, Annotation::Kind::nccl);
}

std::vector<std::int64_t> KinetoCollectives::waits() const {
  std::vector<std::int64_t> dates;
  for (std::size_t index = 0; index < launches_.size(); ++index) {
    const Annotation& each = file_.annotations[index];
    // Older files give no name, and there a wait is a record that launches nothing.
    const bool waits = each.args.name.empty() ? !launches_[index] : each.args.name == "wait";
    if (each.kind == Annotation::Kind::record && waits) dates.push_back(each.start);
  }
  return dates;
}

std::vector<Communication> KinetoCollectives::of(const GpuEvent& kernel) {
  const RuntimeCall call =
      kernel.call == no_index ? RuntimeCall{{-1, -1}} : file_.calls[kernel.call];
  const Annotation* const first = file_.annotations.data();
  const Annotation* const record = around(call, Annotation::Kind::record);
  const Annotation* const title = around(call, Annotation::Kind::nccl);
  CollectiveArgs args = kernel.args != no_index ? file_.args[kernel.args] : CollectiveArgs();
  if (record && !record->args.name.empty() &&
      (args.name.empty() || args.name == record->args.name)) {
    if (args.name.empty()) args = record->args;
    std::tie(args.first_member, args.stride) =
        std::tie(record->args.first_member, record->args.stride);
    if (args.peer == no_index) args.peer = record->args.peer;
    if (!args.sequence) args.sequence = record->args.sequence;
  }
  if (title && args.name.empty()) args = title->args;
  if (title && !args.input) args.input = title->args.input;
  // A second kernel of one call must not send its bytes again.
  if (const Annotation* const own = title ? title : record) {
    if (used_[own - first]) args.input.reset();
    used_[own - first] = true;
  }
  if (operation_named(args.name) != Operation::unknown) return {communication_of(args)};

  // batch_isend_irecv records its sends and receives first, and launches one kernel for them all.
  std::vector<Communication> batch;
  const auto later = std::ranges::partition_point(file_.annotations, [&](const Annotation& each) {
    return std::pair(each.thread, each.start) <= std::pair(call.thread, call.start);
  });
  for (auto index = later - file_.annotations.begin(); index-- > 0;) {
    const Annotation& each = first[index];
    if (&each == record || each.kind != Annotation::Kind::record) continue;
    if (each.thread != call.thread || launches_[index] || used_[index] ||
        !is_transfer(operation_named(each.args.name)))
      break;
    used_[index] = true;
    batch.push_back(communication_of(each.args));
  }
  std::ranges::reverse(batch);
  return batch.empty() ? std::vector{Communication()} : batch;
}

Communication KinetoCollectives::communication_of(const CollectiveArgs& args) {
  const Operation operation = operation_named(args.name);
  Communication made{.operation = operation, .group = group_of(args), .size = args.input};
  if (operation == Operation::alltoall)
    std::tie(made.output, made.splits) = std::tie(args.output, args.splits);
  if (operation == Operation::recv && args.output > Bytes()) made.size = args.output;
  if (is_transfer(operation)) {
    made.peer = args.peer;
  } else {
    made.sequence = args.sequence;
    assumed_groups_ = assumed_groups_ || (args.group_size == 0 && args.group.empty());
  }
  return made;
}

std::uint32_t KinetoCollectives::group_of(const CollectiveArgs& args) {
  const auto [entry, is_new] = groups_.try_emplace(
      fmt::format("{} {} {}", args.group, args.group_size, fmt::join(args.members, " ")), no_index);
  if (!is_new) return entry->second;
  ProcessGroup group{args.group, args.members, args.description};
  if (const auto listed = file_.groups.find(args.group); listed != file_.groups.end()) {
    group = listed->second;
  } else if (args.group_size == world_) {
    group.members.clear();
  } else if (group.members.size() < args.group_size) {
    // A long list is cut short, but evenly spaced ranks follow from its start.
    const std::vector<Rank>& known = args.members;
    const Rank start = known.size() > 1 ? known[0] : args.first_member.value_or(0);
    const std::uint64_t stride = known.size() > 1 ? known[1] - known[0] : args.stride;
    if (stride == 0 || start + stride * (args.group_size - 1) >= world_) return no_index;
    group.members.clear();
    for (Rank place = 0; place < args.group_size; ++place)
      group.members.push_back(static_cast<Rank>(start + place * stride));
    if (!std::equal(known.begin(), known.end(), group.members.begin())) return no_index;
  }
  trace_.groups.push_back(std::move(group));
  return entry->second = static_cast<std::uint32_t>(trace_.groups.size() - 1);
}

}  // namespace fabricsim::traces
