#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collectives/request.hpp"
#include "collectives/schedule.hpp"
#include "core/errors.hpp"
#include "sim/job_rank.hpp"

namespace fabricsim {

struct RankRange {
  JobRank first;
  JobRank last;

  auto operator<=>(const RankRange&) const = default;
};
/// Distinct ranks, in the user's order.
using RankList = std::vector<RankRange>;

/// Splits ranks into disjoint groups.
struct GroupsSpec {
  std::uint32_t size = 1;
  std::uint32_t stride = 1;
  std::optional<std::uint32_t> axis;  ///< If set, each line of this torus axis is a group

  auto operator<=>(const GroupsSpec&) const = default;
};

/// The n-th rank of `from` sends `size` to the n-th of `to`.
struct TransferSpec {
  RankList from;
  RankList to;
  Bytes size;
};

/// Compute, a collective or a transfer; or compute and then one of the other two.
struct OpSpec {
  std::string name;
  Duration compute;
  std::optional<Request> request;
  /// The user's own schedule for the request, whose `algorithm` is then its name.
  std::shared_ptr<const Schedule> schedule;
  std::optional<std::string> schedule_fault;  ///< Why that schedule must not be simulated
  std::optional<TransferSpec> transfer;       ///< If set, there is no request, members or groups
  RankList members;                           ///< Empty: all ranks
  std::optional<GroupsSpec> groups;
  std::string stream;                ///< Empty: none
  std::vector<std::uint32_t> after;  ///< Indices into OpsSpec::ops
  std::vector<std::uint32_t> after_local;
  std::uint32_t priority = 0;
};

/// What it takes to explain the outcome of a list of ops.
struct OpsPlan {
  std::vector<Request> requests;  ///< By pattern: what it computes, unless it is a transfer
  /// Ranks send or receive unequal amounts by design, so the result should give the imbalance.
  bool uneven = false;
};

/// The kind of workload that is one collective, or a list of ops.
struct OpsSpec {
  using Plan = OpsPlan;

  std::vector<OpSpec> ops;
  /// Unset for a single collective, whose fields are the workload's own. Otherwise the place of
  /// ops[0] in the workload's list, which is 0 unless ops were taken out of it.
  std::optional<std::size_t> first_listed;

  /// Runs `work` on one of the ops, so that its KeyError names a field of the workload.
  template <class Work>
  auto within_op(std::size_t index, Work work) const {
    return first_listed ? within_field(field_of(index), work) : work();
  }
  [[nodiscard]] std::string field_of(std::size_t index) const {
    return "ops[" + std::to_string(first_listed.value_or(0) + index) + "]";
  }
};

}  // namespace fabricsim
