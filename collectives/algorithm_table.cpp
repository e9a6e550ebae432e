#include "collectives/algorithms.hpp"

namespace fabricsim {

// Each is defined in a file of algorithms/.
Maker make_ring, make_bucket, make_chain, make_swing, make_swing_latency, make_trivance,
    make_trivance_latency, make_halving_doubling, make_recursive_doubling, make_bruck, make_tree,
    make_hierarchical, make_nvls, make_pat, make_direct_alltoall, make_pairwise_alltoall,
    make_bruck_alltoall, make_two_phase_alltoall, make_sendrecv, make_direct_moe,
    make_forwarded_moe;

namespace {

/// For an algorithm that has no channels of its own.
template <Maker* make>
SchedulePtr in_stripes(const Request& request, const Layout& layout) {
  return striped(make(request, layout), request.channels);
}

SchedulePtr ring_or_bucket(const Request& request, const Layout& layout) {
  return (layout.torus_dims.size() > 1 ? in_stripes<make_bucket> : make_ring)(request, layout);
}

}  // namespace

std::span<const AlgorithmForm> algorithm_table() {
  using enum Collective;
  using enum AlgorithmOption;
  using enum NodeNeed;
  constexpr bool alias = true;
  static const std::vector<Collective> blockwise = {allreduce, reducescatter, allgather};
  static const std::vector<Collective> all_five = {allreduce, reducescatter, allgather, broadcast,
                                                   reduce};
  static const std::vector<std::string_view> on_rails = {"ring", "swing", "swing-latency",
                                                         "trivance", "trivance-latency"};
  static const std::vector<AlgorithmForm> table = {
      {"ring", blockwise, ring_or_bucket, {rebalance}},
      {"ring", {broadcast, reduce}, make_chain, {chunks, rebalance}},
      {"swing", all_five, in_stripes<make_swing>},
      {"swing-latency", {allreduce}, in_stripes<make_swing_latency>},
      {"trivance", all_five, in_stripes<make_trivance>},
      {"trivance-latency", {allreduce}, in_stripes<make_trivance_latency>},
      {"halving-doubling", all_five, in_stripes<make_halving_doubling>},
      {"recursive-doubling", {allreduce}, in_stripes<make_recursive_doubling>},
      {"recursive-doubling", {allgather}, in_stripes<make_halving_doubling>, {}, none, alias},
      {"direct", {alltoall}, in_stripes<make_direct_alltoall>},
      {"direct", {sendrecv}, in_stripes<make_sendrecv>},
      {"direct", {moe}, in_stripes<make_direct_moe>},
      {"ring", {sendrecv}, in_stripes<make_sendrecv>, {rebalance}, none, alias},
      {"pairwise", {alltoall}, in_stripes<make_pairwise_alltoall>},
      {"bruck", all_five, in_stripes<make_bruck>},
      {"bruck", {alltoall}, in_stripes<make_bruck_alltoall>},
      {"two-phase", {alltoall}, in_stripes<make_two_phase_alltoall>, {}, teams},
      {"pxn", {alltoall}, in_stripes<make_two_phase_alltoall>, {}, teams, alias},
      {"tree", {allreduce, broadcast, reduce}, make_tree, {chunks, rebalance}},
      {"hierarchical", blockwise, make_hierarchical, {inter_node}, teams, !alias, on_rails},
      {"nvls", blockwise, make_nvls, {inter_node, chunks, rebalance}, reducing_switch},
      {"pat", {reducescatter, allgather}, in_stripes<make_pat>},
      {"forwarded", {moe}, in_stripes<make_forwarded_moe>},
  };
  return table;
}

}  // namespace fabricsim
