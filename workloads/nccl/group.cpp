#include "workloads/nccl/group.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "collectives/algorithms.hpp"
#include "collectives/streamed_schedule.hpp"
#include "core/errors.hpp"
#include "workloads/layout.hpp"

namespace fabricsim {
namespace {

/// NCCL splits a NIC's traffic over up to four connections, of 32 in all, and ECMP hashes each on
/// its own. 0 leaves the count to the schedule, which in a mesh already has several per NIC.
std::uint32_t hashed_channels(const Communicator& group, LibraryAlgorithm algorithm) {
  const bool has_channels =
      algorithm == LibraryAlgorithm::ring || algorithm == LibraryAlgorithm::tree;
  if (!has_channels || group.nodes == 1 || group.wiring == NodeWiring::mesh) return 0;
  const std::uint32_t lanes = algorithm == LibraryAlgorithm::tree ? 2 : 1;
  return group.nics * std::clamp(32 / (lanes * group.nics), 1U, 4 / lanes);
}

}  // namespace

NcclGroup::NcclGroup(const Fabric& fabric, const ByPath<LinkCosts>& links,
                     const TimingOptions& model, Request request, std::span<const GpuId> gpus)
    : fabric_(&fabric),
      links_(links),
      model_(model),
      request_(std::move(request)),
      gpus_(gpus.begin(), gpus.end()),
      layout_(layout_of(fabric, gpus)),
      communicator_(communicator_of(request_.collective, layout_)) {}

const NcclCandidate& NcclGroup::candidate(LibraryAlgorithm algorithm) {
  std::optional<NcclCandidate>& known = candidates_[static_cast<std::size_t>(algorithm)];
  if (!known) {
    known = {communicator_, take_survey(schedule(algorithm, survey_size), *fabric_, model_, gpus_),
             links_};
  }
  return *known;
}

std::shared_ptr<const Schedule> NcclGroup::schedule(LibraryAlgorithm algorithm, Bytes size) const {
  Request request = request_;
  request.algorithm =
      algorithm == LibraryAlgorithm::pxn ? "two-phase" : Choice{algorithm}.algorithm_name();
  request.size = size;
  if (request.collective == Collective::allreduce) request.inter_node = "tree";
  request.chunks = 1;
  request.on_receipt = false;
  if (request.channels == 0) request.channels = hashed_channels(communicator_, algorithm);
  const bool alternates = algorithm == LibraryAlgorithm::ring && communicator_.switched_rails() &&
                          !communicator_.rooted() && !request.rebalance;
  return streamed(make_schedule(request, layout_), alternates ? communicator_.ranks_per_node : 0);
}

LibraryTime NcclGroup::fastest(std::span<const Choice> choices, const Costs& costs, Bytes size) {
  LibraryTime best;
  for (const Choice& choice : choices) {
    const LibraryTime time = time_candidate(candidate(choice.algorithm), costs, choice, size);
    if (&choice == choices.data() || time.total < best.total) best = time;
  }
  return best;
}

LibraryTime NcclGroup::predict(const Profile& profile, Bytes size) {
  return fastest(tuned_choices(communicator_, profile, size), profile.costs, size);
}

void check_auto(const Request& request, const FabricShape& shape) {
  const auto refuse = [](const std::string& problem, const std::string& hint) {
    throw KeyError("algorithm", "auto predicts NCCL and RCCL, which " + problem, hint);
  };
  if (!shape.torus_dims.empty()) refuse("do not run on a torus", "use best");
  if (request.collective == Collective::moe) refuse("have no moe", "use direct or forwarded");
  if (request.matrix) refuse("are modelled for equal sizes only", "use direct with a matrix");
}

}  // namespace fabricsim
