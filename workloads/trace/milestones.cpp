#include <algorithm>

#include "workloads/trace/replay.hpp"

namespace fabricsim::traces {
namespace {

/// A milestone that stands twice does no harm, so a long list is not searched to its start.
void keep_later(std::vector<Term>& terms, Term term) {
  const auto searched = static_cast<std::ptrdiff_t>(std::min<std::size_t>(terms.size(), 64));
  const auto same =
      std::ranges::find(terms.end() - searched, terms.end(), term.milestone, &Term::milestone);
  if (same == terms.end()) {
    terms.push_back(term);
  } else {
    same->lag = std::max(same->lag, term.lag);
  }
}

/// Only exchanges take a time that is not known, so each node ends at the latest of a few terms.
/// The engine then runs a few ops for each exchange, however many kernels lie between them.
class MilestoneFinder {
 public:
  explicit MilestoneFinder(Replay& replay)
      : replay_(replay), milestone_of_(replay.exchanges.size(), no_index) {
    for (const RankTrace& own : replay.recording.ranks) ends_.emplace_back(own.nodes.size());
  }

  void add(NodeId id) {
    const std::uint32_t exchange = replay_.exchange_of(id);
    terms_.clear();
    if (exchange == no_index) {
      add_start(id, replay_.node(id).time);
    } else {
      if (milestone_of_[exchange] == no_index) add_exchange(exchange);
      if (!replay_.holds_up_exchange(id)) add_start(id, Duration());
      keep_later(terms_, {milestone_of_[exchange]});
    }
    if (terms_.size() > most_terms) terms_ = {{add_milestone()}};
    // Most nodes only add to the lags of the one before, and share its terms.
    const Duration shift = terms_[0].lag;
    const auto shifted = [&](const Term& own, const Term& stored) {
      return own.milestone == stored.milestone && own.lag - shift == stored.lag;
    };
    if (terms_.size() > stored_.size() ||
        !std::equal(terms_.rbegin(), terms_.rend(), stored_.rbegin(), shifted)) {
      for (const Term& term : terms_) stored_.push_back({term.milestone, term.lag - shift});
    }
    ends_[id.trace][id.node] = {static_cast<std::uint32_t>(stored_.size() - terms_.size()),
                                static_cast<std::uint32_t>(terms_.size()), shift};
  }

  /// The profiler's steps repeat, so the lowest rank's is the job's. Otherwise all ranks must end.
  void end_step() {
    terms_.clear();
    const std::size_t ranks = replay_.recording.has_dates() ? 1 : ends_.size();
    for (std::size_t trace = 0; trace < ranks; ++trace) add_end(ends_[trace].back(), Duration());
    add_milestone();
    // What leads neither there nor to an exchange would only hold up the end of the run.
    std::vector<bool> needed(replay_.milestones.size());
    needed.back() = true;
    for (std::size_t index = needed.size(); index-- > 0;) {
      Milestone& milestone = replay_.milestones[index];
      if (!needed[index] && milestone.exchange == no_index) milestone.after.clear();
      for (const Term& term : milestone.after) {
        if (term.milestone != no_index) needed[term.milestone] = true;
      }
    }
  }

 private:
  /// More become a milestone of their own, or each overlapped collective would add one for good.
  static constexpr std::size_t most_terms = 3;

  /// A run of the stored terms, each later by `shift`.
  struct End {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    Duration shift;
  };

  void add_end(const End& end, Duration lag) {
    for (const Term& term : std::span(stored_).subspan(end.first, end.count))
      keep_later(terms_, {term.milestone, term.lag + end.shift + lag});
  }

  void add_start(NodeId id, Duration lag) {
    const Duration offset = replay_.ties[id.trace].offset;
    bool waits = false;
    replay_.for_each_wait(id, [&](const Wait& wait) {
      waits = true;
      if (wait.node == no_index) return keep_later(terms_, {no_index, offset + wait.lag + lag});
      add_end(ends_[id.trace][wait.node], wait.lag + lag);
    });
    if (!waits) keep_later(terms_, {no_index, offset + lag});
  }

  void add_exchange(std::uint32_t exchange) {
    for (const NodeId part : replay_.exchanges[exchange].parts) {
      if (replay_.holds_up_exchange(part)) add_start(part, Duration());
    }
    milestone_of_[exchange] = add_milestone(exchange);
  }

  /// Takes the terms.
  std::uint32_t add_milestone(std::uint32_t exchange = no_index) {
    replay_.milestones.push_back({terms_, exchange});
    terms_.clear();
    return static_cast<std::uint32_t>(replay_.milestones.size() - 1);
  }

  Replay& replay_;
  std::vector<std::uint32_t> milestone_of_;  ///< By exchange
  std::vector<std::vector<End>> ends_;       ///< By trace and node
  std::vector<Term> stored_;
  std::vector<Term> terms_;
};

}  // namespace

void find_milestones(Replay& replay, const std::vector<NodeId>& order) {
  MilestoneFinder finder(replay);
  for (const NodeId id : order) finder.add(id);
  finder.end_step();
}

}  // namespace fabricsim::traces
