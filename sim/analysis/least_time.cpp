#include "sim/analysis/least_time.hpp"

#include <algorithm>
#include <limits>
#include <queue>
#include <unordered_map>

#include "sim/analysis/op_floors.hpp"
#include "sim/op_waits.hpp"
#include "sim/shortcuts/replay.hpp"

namespace fabricsim {
namespace {

/// The ops that run one pattern over one group.
struct LikeOps {
  Duration least;  ///< Of one, without its compute
  double count = 0;
  Duration head{std::numeric_limits<double>::infinity()};  ///< No sooner does one start to send
  Duration tail{std::numeric_limits<double>::infinity()};  ///< From the end of one to the run's
};

/// What one such op asks of a link.
struct LinkDemand {
  LinkId link;
  std::uint32_t ops;
  Duration busy;
};

class TimeProof {
 public:
  TimeProof(const Simulation& simulation, std::span<const Span> so_far)
      : workload_(simulation.workload),
        so_far_(so_far),
        paths_(simulation),
        floors_(simulation.fabric, simulation.model.sync, paths_) {}

  Duration prove() {
    const Duration path = longest_path();
    return std::max(path, busiest_link());
  }

 private:
  static constexpr std::uint32_t no_messages = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t like_ops_of(std::uint32_t index) {
    const Op& op = workload_.ops[index];
    if (op.pattern == Op::no_pattern) return no_messages;
    const auto [entry, is_new] = indices_.try_emplace(replay_key(op), like_ops_.size());
    if (is_new) {
      const BoundOp bound{index, op.account, &workload_.patterns[op.pattern],
                          workload_.groups[op.group]};
      like_ops_.push_back({floors_.of(bound, [&, ops = entry->second](LinkId link, Duration busy) {
        demands_.push_back({link, ops, busy});
      })});
    }
    return entry->second;
  }

  /// Counts only the waits that hold for all of an op's members, and for an op earlier in the list.
  Duration longest_path() {
    const std::vector<Op>& ops = workload_.ops;
    std::vector<std::uint32_t> kinds(ops.size());
    std::vector<Duration> lengths(ops.size());
    for (std::uint32_t op = 0; op < ops.size(); ++op) {
      kinds[op] = like_ops_of(op);
      lengths[op] = ops[op].compute + (kinds[op] == no_messages ? 0_s : like_ops_[kinds[op]].least);
    }
    std::vector<Duration> heads(ops.size());
    std::vector<OpWait> waits;
    for_each_wait(workload_, [&](const OpWait& wait) {
      const Op& earlier = ops[wait.earlier];
      const bool after_compute =
          earlier.pattern == Op::no_pattern && earlier.group == ops[wait.op].group;
      if (wait.earlier > wait.op || (wait.kind != OpWait::Kind::whole && !after_compute)) return;
      heads[wait.op] = std::max(heads[wait.op], heads[wait.earlier] + lengths[wait.earlier]);
      if (!so_far_.empty() && wait.kind == OpWait::Kind::whole)
        heads[wait.op] = std::max(heads[wait.op], so_far_[wait.earlier].end);
      waits.push_back(wait);
    });
    std::vector<Duration> tails(ops.size());
    for (; !waits.empty(); waits.pop_back()) {
      const OpWait& wait = waits.back();
      // Members that end their compute sooner may have sent their messages by then.
      const bool whole = wait.kind == OpWait::Kind::whole;
      tails[wait.earlier] = std::max(
          tails[wait.earlier], (whole ? lengths[wait.op] : ops[wait.op].compute) + tails[wait.op]);
    }
    Duration longest;
    for (std::uint32_t op = 0; op < ops.size(); ++op) {
      longest = std::max(longest, heads[op] + lengths[op]);
      if (kinds[op] == no_messages) continue;
      LikeOps& like = like_ops_[kinds[op]];
      ++like.count;
      like.head = std::min(like.head, heads[op] + ops[op].compute);
      like.tail = std::min(like.tail, tails[op]);
    }
    return longest;
  }

  Duration busiest_link() {
    std::ranges::sort(demands_, {}, [&](const LinkDemand& demand) {
      return std::pair(demand.link, like_ops_[demand.ops].head);
    });
    Duration most;
    for (auto first = demands_.begin(); first != demands_.end();) {
      const auto end = std::find_if(
          first, demands_.end(), [&](const LinkDemand& next) { return next.link != first->link; });
      most = std::max(most, least_on_link({first, end}));
      first = end;
    }
    return most;
  }

  /// A link can do no better than always to serve the bytes with the longest tail: Jackson's rule.
  /// The demands go by rising head.
  [[nodiscard]] Duration least_on_link(std::span<const LinkDemand> demands) const {
    std::priority_queue<std::pair<Duration, Duration>> waiting;  // Tails, and the time still needed
    Duration now;
    Duration most;
    const auto serve_until = [&](Duration date) {
      while (!waiting.empty() && now < date) {
        const auto [tail, needed] = waiting.top();
        waiting.pop();
        if (now + needed > date) waiting.emplace(tail, now + needed - date);
        now = std::min(now + needed, date);
        most = std::max(most, now + tail);
      }
      now = date;
    };
    for (const LinkDemand& demand : demands) {
      const LikeOps& like = like_ops_[demand.ops];
      serve_until(like.head);
      waiting.emplace(like.tail, like.count * demand.busy);
    }
    serve_until(Duration(std::numeric_limits<double>::infinity()));
    return most;
  }

  const Workload& workload_;
  std::span<const Span> so_far_;
  MessageRouter paths_;
  OpFloors floors_;
  std::unordered_map<std::uint64_t, std::uint32_t> indices_;  ///< By replay_key()
  std::vector<LikeOps> like_ops_;
  std::vector<LinkDemand> demands_;
};

}  // namespace

Duration least_time(const Simulation& simulation, std::span<const Span> so_far) {
  return TimeProof(simulation, so_far).prove();
}

}  // namespace fabricsim
