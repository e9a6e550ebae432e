#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/analysis/schedule_walk.hpp"
#include "sim/shortcuts/context.hpp"

namespace fabricsim {

/// Equal for ops that can replay each other: the same pattern over the same group.
[[nodiscard]] inline std::uint64_t replay_key(const Op& op) {
  return std::uint64_t{op.pattern} << 32 | op.group;
}

/// Replays collectives that come again and again, as in a training step.
///
/// A collective that has its links to itself takes the time that it took when it last had them to
/// itself, so it is parked under a timer and sends nothing. If another op then needs one of those
/// links, the parked one is simulated after all, from its start up to the present: no other flow
/// can have noticed the difference. The result is exact.
///
/// A replay that follows one of its own kind takes constant time, however many links it has.
class Replayer {
 public:
  /// Whether the workload repeats itself enough to pay for listing each op's links.
  [[nodiscard]] static bool is_worthwhile(const ShortcutContext& context);

  explicit Replayer(ShortcutContext& context);

  /// As in Shortcuts.
  bool take_collective(std::uint32_t op, bool jointly);
  bool take_member(std::uint32_t op);
  bool take_ending(const CollectiveRun& run);

  [[nodiscard]] bool is_catching_up() const { return present_.has_value(); }

  /// How many ops were parked at this instant, and still are.
  [[nodiscard]] std::size_t newly_parked() const;
  /// Simulates those after all.
  void unpark_newest();

  /// Books the traffic of the replays so far.
  void book_replays();

 private:
  /// One pattern over one group.
  struct ReplayEntry {
    std::vector<std::pair<LinkId, Bytes>> links;
    std::span<const JobRank> members;
    std::vector<Bytes> sent;      ///< By member
    std::vector<Bytes> received;  ///< By member
    double messages = 0;
    std::optional<Duration> time_alone;
    bool ends_together = false;  ///< Alone, its members are known to finish at one instant
    std::vector<PhaseTime> phases;

    std::uint32_t last_op = 0;  ///< The last to take links that were free
    /// It has no op under way, but keeps its links until another entry asks for one.
    bool keeps_links = false;
    std::uint32_t account = 0;
    double unbooked = 0;  ///< Replays, for that account
    double unbooked_on_links = 0;
  };
  /// An op under way.
  struct Claim {
    ReplayEntry* replay = nullptr;
    Duration start;
    bool alone = true;    ///< It started jointly, and nothing has changed its time so far
    bool shared = false;  ///< Another op claimed one of its links, even at its last instant
    bool parked = false;
    std::optional<Duration> first_member_done;
  };
  struct LinkUse {
    std::uint32_t claims = 0;
    std::uint32_t entry = 0;  ///< The one that found it free
  };

  std::uint32_t entry_of(std::uint32_t op);
  void survey(std::uint32_t index, ReplayEntry& replay);
  void survey_stage(const BoundOp& op, const StepRange& range, ReplayEntry& replay);
  bool claim_links(std::uint32_t entry);
  void free_links(ReplayEntry& replay);
  void disturb(std::uint32_t op);
  void catch_up(std::uint32_t op, Duration start);
  void end_replay(std::uint32_t op);
  void book_links(ReplayEntry& replay);
  void book(ReplayEntry& replay);
  void release(std::uint32_t op);

  ShortcutContext& context_;
  std::deque<ReplayEntry> entries_;
  std::unordered_map<std::uint64_t, std::uint32_t> entry_indices_;  ///< By replay_key()
  std::unordered_map<std::uint32_t, Claim> claims_;
  std::vector<LinkUse> uses_;
  std::vector<bool> spare_;  ///< By LinkId: sharing it changes no time, so it is never claimed
  LinkLoads surveyed_;
  std::vector<std::uint32_t> newest_;  ///< The ops parked at `newest_date_`
  Duration newest_date_;
  std::optional<Duration> present_;
};

}  // namespace fabricsim
