#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "sim/lazy_array.hpp"
#include "sim/link_rates.hpp"
#include "sim/simulate.hpp"

namespace fabricsim {

class MessageRouter;
struct BoundOp;
struct RoutedMessage;

/// Counts the payload that links carry and that ranks exchange.
class TrafficCounters {
 public:
  TrafficCounters(const Simulation& simulation, LinkRates rates);

  /// A flow that stands for `copies` like it. A negative size takes bytes back.
  void book_flow(std::uint32_t account, std::span<const LinkShare> links, Bytes size,
                 double copies = 1);
  /// Bytes that no simulated flow carries.
  void book_unseen(std::uint32_t account, LinkId link, Bytes size);
  /// So many `copies` of a message that is not simulated.
  void book_skipped(const BoundOp& op, const RoutedMessage& routed, double copies);
  void book_omitted(const Workload& workload, MessageRouter& paths);
  void book_rank(std::uint32_t account, JobRank rank, Bytes sent, Bytes received);
  void note_rate(LinkId link, Bandwidth rate);
  /// Shares the bytes of the links that have a weight among those of each tier, by their weights.
  void share_out(std::span<const Bytes> weights);

  /// By tier, the bytes booked since the last call that no simulated flow carries.
  std::vector<Bytes> take_unseen();

  /// Moves the totals into `outcome`, whose time must be set.
  void close(Outcome& outcome);

 private:
  /// Bytes on their way into a total. Adding many at once lets their cache misses overlap.
  struct Posting {
    Bytes* total;
    Bytes size;
  };

  std::uint8_t tier_of(LinkId link);
  void post(Bytes& total, Bytes size);
  void add_postings();

  const Fabric& fabric_;
  LinkRates first_rates_;
  std::map<LinkId, Bandwidth> best_later_rates_;
  std::vector<Posting> postings_;
  LazyArray<Bytes> link_bytes_;
  LazyArray<std::uint8_t> tiers_;  ///< By link
  std::vector<Traffic> accounts_;
  std::vector<Bytes> unseen_;
};

}  // namespace fabricsim
