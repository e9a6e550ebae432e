#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/lists.hpp"
#include "core/names.hpp"
#include "workloads/trace/replay.hpp"

namespace fabricsim::traces {
namespace {

/// By recorded rank: its nodes in one group, or between one pair, in the order of their launch.
using Queues = std::map<std::uint32_t, std::vector<std::uint32_t>>;

class Matcher {
 public:
  explicit Matcher(Replay& replay) : replay_(replay), ranks_(replay.recording.ranks) {}

  void match() {
    for (std::uint32_t trace = 0; trace < ranks_.size(); ++trace) enqueue(trace);
    for (auto& [group, queues] : collectives_) match_group(group, queues);
    for (const auto& [key, queues] : transfers_)
      match_pair(std::get<0>(key), std::get<1>(key), queues);
    add_caveats();
  }

 private:
  [[nodiscard]] const Communication& part(NodeId id) const { return replay_.communication(id); }

  [[nodiscard]] std::uint32_t trace_of(Rank rank) const {
    const auto found = std::ranges::lower_bound(ranks_, rank, {}, &RankTrace::rank);
    return found != ranks_.end() && found->rank == rank ? found - ranks_.begin() : no_index;
  }

  std::uint32_t shared_group(ProcessGroup group, const RankTrace& of) {
    std::vector<Rank>& members = group.members;
    std::ranges::sort(members);
    members.erase(std::unique(members.begin(), members.end()), members.end());
    if (!members.empty() && (members.back() >= replay_.recording.world ||
                             !std::ranges::binary_search(members, of.rank))) {
      throw InputError(
          fmt::format("{}: rank {} of {} uses group {}, whose {} members run from {} to {}",
                      of.file, of.rank, replay_.recording.world, in_quotes(group.name),
                      members.size(), members[0], members.back()));
    }
    if (members.size() == replay_.recording.world) group.members.clear();
    const auto [entry, is_new] =
        group_indices_.try_emplace({group.name, group.members}, replay_.groups.size());
    if (is_new) replay_.groups.push_back(std::move(group));
    return entry->second;
  }

  void enqueue(std::uint32_t trace) {
    const RankTrace& own = ranks_[trace];
    replay_.ties[trace].exchanges.assign(own.communications.size(), no_index);
    std::vector<std::uint32_t> groups(own.groups.size(), no_index);
    for (std::uint32_t node = 0; node < own.nodes.size(); ++node) {
      if (own.nodes[node].communication == no_index) continue;
      const Communication& made = part({trace, node});
      if (is_transfer(made.operation)) {
        enqueue_transfer({trace, node});
      } else if (made.operation == Operation::unknown) {
        keep_time({trace, node}, "the trace does not say what they are");
      } else if (made.group == no_index) {
        keep_time({trace, node}, "the trace does not list their group's ranks");
      } else {
        std::uint32_t& group = groups[made.group];
        if (group == no_index) group = shared_group(own.groups[made.group], own);
        collectives_[group][trace].push_back(node);
      }
    }
  }

  void enqueue_transfer(NodeId id) {
    const Communication& made = part(id);
    if (made.peer == no_index) return keep_time(id, "the trace names no peer");
    const std::uint32_t peer = trace_of(made.peer);
    if (peer == id.trace) return keep_time(id, "they stay on their rank");
    if (peer == no_index) return keep_time(id, "their peers' traces are missing");
    const bool sends = made.operation == Operation::send;
    const std::string group =
        made.group == no_index ? "" : ranks_[id.trace].groups[made.group].name;
    transfers_[{sends ? id.trace : peer, sends ? peer : id.trace, made.tag, group}][id.trace]
        .push_back(id.node);
  }

  /// Each rank's window may begin and end at another collective, which their numbers then show.
  void trim_to_shared_window(Queues& queues) {
    std::int64_t first = 0;
    std::int64_t last = std::numeric_limits<std::int64_t>::max();
    for (const auto& [trace, nodes] : queues) {
      for (const std::uint32_t node : nodes) {
        if (!part({trace, node}).sequence) return;
      }
      if (nodes.empty()) return;
      first = std::max(first, *part({trace, nodes.front()}).sequence);
      last = std::min(last, *part({trace, nodes.back()}).sequence);
    }
    if (queues.size() == 1 || first > last) return;
    for (auto& queue : queues) {
      std::erase_if(queue.second, [&](std::uint32_t node) {
        const std::int64_t sequence = *part({queue.first, node}).sequence;
        const bool outside = sequence < first || sequence > last;
        if (outside) keep_time({queue.first, node}, "they lie outside other ranks' steps");
        return outside;
      });
    }
  }

  void match_group(std::uint32_t index, Queues& queues) {
    const ProcessGroup& group = replay_.groups[index];
    for (const Rank member : group.members) {
      if (const std::uint32_t trace = trace_of(member); trace != no_index) queues[trace];
    }
    for (std::uint32_t trace = 0; group.members.empty() && trace < ranks_.size(); ++trace)
      queues[trace];
    trim_to_shared_window(queues);
    match_queues(queues, index, "collective",
                 group.name.empty() ? "of all ranks" : "of group " + in_quotes(group.name));
  }

  void match_pair(std::uint32_t sender, std::uint32_t receiver, Queues queues) {
    queues[sender];
    queues[receiver];
    match_queues(
        queues, no_index, "message",
        fmt::format("from rank {} to rank {}", ranks_[sender].rank, ranks_[receiver].rank));
  }

  [[nodiscard]] std::string described(const Queues::value_type& queue, std::size_t place) const {
    const RankTrace& own = ranks_[queue.first];
    if (place >= queue.second.size())
      return fmt::format("missing on rank {} ({})", own.rank, own.file);
    const Communication& made = part({queue.first, queue.second[place]});
    return fmt::format("{}{}{} on rank {} ({})", text_of(made.operation),
                       made.size ? " of " + grouped(made.size->count()) + " bytes" : "",
                       made.sequence ? fmt::format(", number {},", *made.sequence) : "", own.rank,
                       own.file);
  }

  static bool agree(const Communication& a, const Communication& b) {
    using enum Operation;
    const bool sizes_agree = !a.size || !b.size || *a.size == *b.size;
    if (is_transfer(a.operation)) return sizes_agree;
    const bool may_be_uneven =
        a.operation == alltoall || a.operation == gather || a.operation == scatter;
    return a.operation == b.operation && (sizes_agree || may_be_uneven) &&
           (!a.sequence || !b.sequence || a.sequence == b.sequence);
  }

  void match_queues(const Queues& queues, std::uint32_t group, std::string_view noun,
                    const std::string& where) {
    const auto& longest =
        *std::ranges::max_element(queues, {}, [](const auto& of) { return of.second.size(); });
    for (std::size_t place = 0; place < longest.second.size(); ++place) {
      const Communication& model = part({longest.first, longest.second[place]});
      Exchange exchange{group == no_index ? Operation::send : model.operation, group};
      for (const auto& queue : queues) {
        const auto& [trace, nodes] = queue;
        if (place >= nodes.size() || !agree(model, part({trace, nodes[place]}))) {
          throw InputError(
              fmt::format("the ranks do not match: {} {} {} is {}, but {}", noun, place + 1, where,
                          described(longest, place), described(queue, place)),
              group != no_index && replay_.groups[group].name.empty() &&
                      replay_.recording.has_dates()
                  ? "the files name no process groups, so they may be of smaller ones; give one "
                    "rank's file, or those of one run over the same steps"
                  : "give the traces of one run, over the same steps");
        }
        exchange.parts.push_back({trace, nodes[place]});
      }
      if (part(exchange.parts[0]).operation == Operation::recv)
        std::ranges::reverse(exchange.parts);
      add(std::move(exchange));
    }
  }

  void add(Exchange exchange) {
    exchange.recorded = replay_.node(exchange.parts[0]).time;
    Bytes least = part(exchange.parts[0]).size.value_or(Bytes());
    constexpr double even_shares = 1.05;
    for (const NodeId id : exchange.parts) {
      const Communication& made = part(id);
      if (!made.splits.empty() &&
          static_cast<double>(std::ranges::max(made.splits)) >
              even_shares * static_cast<double>(std::ranges::min(made.splits)))
        exchange.is_uneven = true;
      exchange.recorded = std::min(exchange.recorded, replay_.node(id).time);
      replay_.ties[id.trace].exchanges[replay_.node(id).communication] =
          static_cast<std::uint32_t>(replay_.exchanges.size());
      if (!made.size) continue;
      exchange.size = std::max({exchange.size.value_or(Bytes()), *made.size, made.output});
      least = std::min(least, *made.size);
    }
    if (exchange.operation == Operation::barrier) exchange.size = exchange.size.value_or(4_B);
    if (exchange.operation == Operation::gather || exchange.operation == Operation::scatter) {
      exchange.size.reset();
      keep_time(exchange.parts[0], "no algorithm here runs them");
    } else if (!exchange.size) {
      keep_time(exchange.parts[0],
                replay_.recording.has_dates()
                    ? "the trace has no sizes, or an unknown dtype; profile with record_shapes=True"
                    : "the trace has no sizes");
    } else if (*exchange.size > least * even_shares) {
      exchange.is_uneven = true;
    }
    replay_.exchanges.push_back(std::move(exchange));
  }

  void keep_time(NodeId id, std::string_view why) {
    Kept& kept = kept_.try_emplace(why, Kept{id.trace}).first->second;
    if (kept.trace != id.trace) return;
    const Operation operation = part(id).operation;
    ++kept.counts[operation == Operation::unknown
                      ? in_quotes(ranks_[id.trace].names[replay_.node(id).name])
                      : std::string(text_of(operation))];
    kept.time += replay_.node(id).time;
  }

  void add_caveats() {
    constexpr std::size_t most_named = 4;
    for (const auto& [why, kept] : kept_) {
      std::size_t named = 0;
      const std::string names = joined(kept.counts, ", ", [&](const auto& each) {
        if (++named > most_named) return std::string(named == most_named + 1 ? "others" : "");
        return grouped(each.second) + " " + each.first;
      });
      replay_.unsimulated.push_back(
          {"not-replayed",
           fmt::format("some operations {} on any fabric (on rank {}: {}), since {}",
                       kept.time > Duration()
                           ? "keep their recorded " + to_text(kept.time) + ", waits included,"
                           : "take no time",
                       ranks_[kept.trace].rank, names, why)});
    }
  }

  /// On the first rank that has any.
  struct Kept {
    std::uint32_t trace = 0;
    std::map<std::string, std::size_t> counts;
    Duration time;
  };

  Replay& replay_;
  const std::vector<RankTrace>& ranks_;
  std::map<std::pair<std::string, std::vector<Rank>>, std::uint32_t> group_indices_;
  std::map<std::uint32_t, Queues> collectives_;  ///< By group
  /// By sender, receiver, tag and group.
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::int64_t, std::string>, Queues> transfers_;
  std::map<std::string_view, Kept> kept_;  ///< By cause
};

}  // namespace

void match_ranks(Replay& replay) { Matcher(replay).match(); }

}  // namespace fabricsim::traces
