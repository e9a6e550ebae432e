#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "sim/engines/batching_error.hpp"
#include "sim/engines/monotone_queue.hpp"
#include "sim/lazy_array.hpp"
#include "sim/link_rates.hpp"
#include "sim/messages/flow_model.hpp"
#include "sim/pool.hpp"

namespace fabricsim {

/// Max-min fair rates by water-filling, solved again only where something changed.
///
/// Each draining flow is held by one saturated link on which no flow is faster, and the flows that
/// a link holds share one rate. A solve frees the new flows and those held by a link that a flow
/// has left, then raises a water level over the free flows alone. A held flow is freed as soon as
/// the level shows that its rate may change, so the result equals a solve from scratch.
///
/// Times are seconds, sizes bytes and rates bytes a second.
class FairShare {
 public:
  /// When the first of the flows that a link holds is due. A later solve may void it.
  struct Deadline {
    double date;
    LinkId link;
    std::uint32_t epoch;
  };

  explicit FairShare(LinkRates rates);

  /// Registers a flow, which takes no bandwidth until start().
  FlowId add(std::uint32_t tag, double now, double size, std::span<const LinkShare> links);
  void start(std::span<const FlowId> flows);
  /// Takes a flow off its links and returns its bytes left. Its id stays valid until release().
  double remove(FlowId id, double now);
  void release(FlowId id);
  /// Removes and releases each flow, and replaces its id by its tag.
  void retire(std::span<std::uint32_t> flows, double now);

  [[nodiscard]] bool is_removed(FlowId flow) const { return summaries_[flow].holder == removed; }
  [[nodiscard]] bool is_empty(FlowId flow) const { return summaries_[flow].holder == empty; }

  /// Hints that a flow will start, or a link's deadline pass, within `events` events.
  void expect_start(FlowId id, std::size_t events);
  void expect_deadline(LinkId id, std::size_t events);

  void set_rate(LinkId link, double rate) { touch(link).rate = rate; }

  /// Brings all rates up to date and returns the deadlines that this sets.
  std::span<const Deadline> solve(double now);

  /// Appends the flows that have drained by `date`, of those that the deadlines still stand for.
  void collect_drained(std::span<const Deadline> deadlines, double date,
                       std::vector<FlowId>& drained) const;

  /// From now on flows fall due on a grid of dates, so that one solve serves many. A flow takes the
  /// nearest date of the grid that share_grid() gave it, so that bandwidth held too long and given
  /// up too soon cancel out. Any other is late by at most `slack` of its own duration.
  void round_deadlines(double slack);
  /// Gives waiting flows a grid no coarser than `share` of what their busiest link needs for them.
  /// Links in `changing`, which is sorted, do not count: their present rates may not last.
  /// Returns that time.
  double share_grid(std::span<const FlowId> flows, double share, std::span<const LinkId> changing);
  /// For the estimate of error: flows that are about to start need this long, at any rates.
  void expect_busy_for(double seconds, double now);
  /// The share of the time by which rounding is estimated to have moved the run.
  [[nodiscard]] double rounding_error() const { return error_.share(); }

  /// How many times a flow has been given a rate.
  [[nodiscard]] std::uint64_t rate_updates() const { return rate_updates_; }

 private:
  // Values of FlowSummary::holder that are not links.
  static constexpr LinkId waiting = std::numeric_limits<LinkId>::max();
  static constexpr LinkId removed = waiting - 1;
  static constexpr LinkId unheld = waiting - 2;
  static constexpr LinkId empty = waiting - 3;  ///< Waiting, with nothing to drain afterwards
  static constexpr LinkId not_plain = std::numeric_limits<LinkId>::max();
  static constexpr std::uint32_t no_solve_state = std::numeric_limits<std::uint32_t>::max();

  struct alignas(64) Flow {
    double rate = 0;
    double left_or_end = 0;  ///< Bytes left; once held, the date at which it will have drained
    double added = 0;        ///< Date
    float grid = 0;
    std::uint32_t tag = 0;
    std::uint32_t first_hop = 0;
    std::uint32_t hop_count = 0;
    /// A copy of a short path whose fractions are all 1, so that rating it reads one cache line.
    std::array<LinkId, 6> plain_path{not_plain};
  };
  /// What a scan of a link's flows needs, apart from the rest so that it stays in cache.
  struct FlowSummary {
    LinkId holder = waiting;
    float earliest = 0;  ///< Roughly its earliest_date()
  };
  struct Hop {
    LinkId link;
    std::uint32_t place;  ///< In the link's crossings
    double fraction;
  };
  struct Crossing {
    FlowId flow;
    std::uint32_t hop;
  };
  struct alignas(64) Link {
    double rate = 0;
    double load = 0;                       ///< Of held flows
    std::uint32_t state = no_solve_state;  ///< During a solve that involves it
    std::uint32_t epoch = 0;               ///< Of its deadline; 0 while it holds no flow
    boost::container::small_vector<Crossing, 2> crossings;
  };
  /// A link's state during one solve.
  struct LinkSolveState {
    double room = 0;    ///< Rate that held flows leave
    double weight = 0;  ///< Sum of the free flows' fractions
    double first_due = std::numeric_limits<double>::infinity();
    LinkId link = 0;
    std::uint32_t free = 0;       ///< Flows without a rate
    std::uint32_t inherited = 0;  ///< Flows still held from an earlier solve
    bool to_queue = false;
  };

  Link& touch(LinkId link) {
    return links_.touch(
        link, [&](std::size_t each) { return Link{.rate = first_rates_.of(each).bytes_per_s()}; });
  }
  std::span<Hop> hops_of(const Flow& flow) { return {&hops_[flow.first_hop], flow.hop_count}; }
  std::uint32_t allocate_hops(std::uint32_t count);

  template <class Visit>
  void for_each_fetched(std::span<const FlowId> flows, Visit&& visit);
  template <class Visit>
  void for_each_share(const Flow& flow, Visit&& visit);
  std::span<const FlowId> flows_of(LinkId link, LinkId holder);

  void rescale_grids(float factor);
  void note_overrun(const Flow& flow, double now);
  void add_solve_state(LinkId id);
  void set_free(FlowId id, double now);
  void free_all_flows(double now);
  void free_held_flows(double now, bool at_start);
  bool free_faster_flows(LinkId link, double level, double now);
  inline void give_rate(FlowId id, LinkId holder, double rate, double now);
  bool hold_if_alone(FlowId id, double now);
  void set_deadline(LinkId link, double date);
  void hold(LinkId id, double level, double now);
  [[nodiscard]] double due_date(const Flow& flow, double now) const;
  [[nodiscard]] double earliest_date(const Flow& flow) const {
    return rounds_ ? flow.left_or_end - flow.grid / 2 : flow.left_or_end;
  }

  LinkRates first_rates_;
  LazyArray<Link> links_;
  Pool<Flow> flows_;
  LargeVector<FlowSummary> summaries_;  ///< By flow
  LargeVector<Hop> hops_;
  std::vector<std::vector<std::uint32_t>> spare_hops_;  ///< By run length

  std::vector<FlowId> started_;
  std::vector<LinkId> letting_go_;  ///< Links whose held flows are about to be freed
  std::vector<FlowId> found_;
  LargeVector<LinkSolveState> solve_states_;
  std::vector<std::uint32_t> to_queue_;
  MonotoneQueue<std::uint32_t> levels_;  ///< Solve states, by a level at or below their own
  std::size_t free_flows_ = 0;
  std::vector<Deadline> deadlines_;

  std::uint32_t last_epoch_ = 0;
  std::uint64_t rate_updates_ = 0;
  bool rounds_ = false;
  double slack_ = 0;
  BatchingError error_;
  std::size_t draining_ = 0;
  std::size_t crowd_ = 0;  ///< The most flows since grids were last refined
};

}  // namespace fabricsim
