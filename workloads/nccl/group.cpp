#include "workloads/nccl/group.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "collectives/algorithms.hpp"
#include "collectives/streamed_schedule.hpp"
#include "core/errors.hpp"

namespace fabricsim {
namespace {

/// Candidates that serve every size are surveyed at this one.
constexpr Bytes survey_size = 1_GiB;

Kernel kernel_of(const Request& request, bool own) {
  using enum Collective;
  if (request.collective == alltoall || request.collective == moe) return Kernel::alltoall;
  if (request.collective == sendrecv) return Kernel::sendrecv;
  if (own) return Kernel::ring;
  if (request.algorithm == "tree") return Kernel::tree;
  if (request.algorithm == "pat") return Kernel::pat;
  return request.algorithm == "nvls" ? Kernel::nvls : Kernel::ring;
}

/// NCCL splits a NIC's traffic over up to four connections, of 32 in all, and ECMP hashes each on
/// its own. 0 leaves the count to the schedule, which in a mesh already has several per NIC.
std::uint32_t hashed_channels(const Request& request, const Communicator& group) {
  constexpr std::uint32_t per_nic = 4;
  constexpr std::uint32_t most = 32;
  const Kernel kernel = kernel_of(request, false);
  if (group.nodes == 1 || !needs_loads(kernel)) return 0;
  const bool trees =
      kernel == Kernel::tree || (kernel == Kernel::nvls && request.inter_node == "tree");
  // In other schedules every rank sends by its own NIC.
  if (!trees && request.algorithm != "ring") return per_nic;
  if (group.wiring == NodeWiring::mesh) return 0;
  const std::uint32_t lanes = trees ? 2 : 1;
  return group.nics * std::clamp(most / (lanes * group.nics), 1U, per_nic / lanes);
}

std::vector<Protocol> protocols_for(const NcclCandidate& candidate, const Request& request,
                                    const Library& library) {
  if (candidate.kernel == Kernel::nvls || candidate.kernel == Kernel::pat)
    return {Protocol::simple};
  if (request.protocol) return {*request.protocol};
  Communicator group = candidate.group;
  if (group.collective == Collective::moe) group.collective = Collective::alltoall;
  std::vector<Protocol> protocols;
  for (const Choice choice : possible_choices(group, library, candidate.size)) {
    protocols.push_back(choice.protocol);
  }
  return protocols;
}

Warnings caveats(const NcclCandidate& candidate, const std::optional<Choice>& choice,
                 const Profile& profile) {
  if (candidate.kernel == Kernel::nvls && profile.has_library && !profile.library.nvls) {
    return {{"assumed-kernel",
             "the profile's logs show no NVLS, so nvls has default costs, and may not run there"}};
  }
  if (candidate.kernel == Kernel::pat) {
    return {{"assumed-kernel",
             "pat is costed by NCCL's own estimates for one rank on each node, which no "
             "measurement has checked"}};
  }
  if (choice || candidate.kernel == Kernel::sendrecv) return {};
  return {{"assumed-kernel",
           "NCCL has no such schedule, so it is costed as if written as well as NCCL's own"}};
}

}  // namespace

Request as_library_runs(Request request, const Layout& layout) {
  if (request.algorithm == "nvls" && request.inter_node.empty() &&
      request.collective == Collective::allreduce) {
    request.inter_node = "tree";
  }
  if (request.channels == 0 && !layout.on_torus()) {
    request.channels = hashed_channels(request, communicator_of(request.collective, layout));
  }
  return request;
}

NcclGroup::NcclGroup(Surveyor& surveyor, Request request, std::vector<JobRank> members,
                     Layout layout)
    : surveyor_(&surveyor),
      request_(std::move(request)),
      members_(std::move(members)),
      layout_(std::move(layout)),
      communicator_(communicator_of(request_.collective, layout_)) {}

NcclGroup::Surveyed NcclGroup::survey(const Request& request, std::shared_ptr<const Schedule> own,
                                      bool with_loads) const {
  Surveyed made{{.group = communicator_,
                 .kernel = kernel_of(request, own != nullptr),
                 .channels = request.channels,
                 .chunks = request.chunks,
                 .size = nominal_size(request),
                 .links = surveyor_->links}};
  NcclCandidate& candidate = made.candidate;
  // Each pair of a transfer has a communicator of its own, as in PyTorch.
  if (request.algorithm.empty()) candidate.group.ranks = 2;
  Streaming streaming{.keeps_barriers = request.collective == Collective::moe};
  Pattern pattern{std::move(own)};
  if (!pattern.schedule) {
    // The pace stands for the chunks, so the schedule passes a lane's share on whole.
    Request whole = as_library_runs(request, layout_);
    whole.chunks = 1;
    whole.on_receipt = false;
    pattern.schedule = make_schedule(whole, layout_);
    if (request.algorithm == "ring" && candidate.kernel == Kernel::ring &&
        communicator_.switched_rails() && !communicator_.rooted() && !request.rebalance) {
      streaming.rails = communicator_.ranks_per_node;
    }
    // NCCL relays each peer's block by itself.
    if (request.algorithm == "pxn" || request.algorithm == "two-phase") {
      candidate.posts_per_message = layout_.team_size();
    }
  }
  made.steps = pattern.schedule->step_count();
  made.streamed = streamed(pattern.schedule, streaming);

  candidate.phases = std::max(made.streamed->step_count(), 1U);

  const BoundOp op{.pattern = &pattern, .members = members_};
  candidate.chain = survey_chain(*surveyor_, op, needs_loads(candidate.kernel));
  pattern.schedule = made.streamed;
  // Streaming adds up each connection's steps, which changes no load unless it changes paths.
  if (candidate.chain.loaded_all && streaming.rails == 0 && surveyor_->paths.has_fixed_routes()) {
    candidate.loads = survey_of_loads(*surveyor_);
  } else if (with_loads || needs_loads(candidate.kernel)) {
    candidate.loads = survey_loads(*surveyor_, op);
  }
  return made;
}

LibraryRun NcclGroup::run(const Profile& profile,
                          const std::shared_ptr<const Schedule>& own) const {
  const bool links_change = !surveyor_->paths.router().change_dates().empty();
  Surveyed made = survey(request_, own, links_change);
  const NcclCandidate& candidate = made.candidate;
  const Protocol protocol = std::ranges::min(
      protocols_for(candidate, request_, profile.library), {},
      [&](Protocol each) { return estimate_of(candidate, profile.costs, each, candidate.size); });
  Pace pace = pace_of(candidate, profile.costs, protocol, candidate.size);

  std::optional<Choice> choice;
  const auto name = std::ranges::find(library_algorithm_names, request_.algorithm);
  if (name != library_algorithm_names.end() && !own && !layout_.on_torus() &&
      request_.collective != Collective::moe) {
    choice = {static_cast<LibraryAlgorithm>(name - library_algorithm_names.begin()), protocol};
  }
  Doubt doubt = doubt_of(profile, communicator_, choice ? &*choice : nullptr, candidate.size);
  doubt.least = candidate.phases * pace.least;
  if (needs_loads(candidate.kernel)) {
    doubt.estimate = estimate_of(candidate, profile.costs, protocol, candidate.size);
  }
  Warnings warnings = caveats(candidate, choice, profile);

  // Flows that were done early would miss a failure that comes before the collective's end.
  if (const Duration slack = links_change ? slack_of(candidate, profile.costs, protocol) : 0_s;
      slack > 0_s) {
    pace.wait = {pace.wait.scale_up + slack, pace.wait.network + slack};
    pace.latency += slack;
    warnings.push_back({"hidden-outage",
                        "the library and not the links limits a collective, whose flows are then "
                        "sent last, so an outage that ends before them costs it nothing here"});
  }
  const bool is_sure = needs_loads(candidate.kernel) && surveyor_->paths.has_fixed_routes();
  const Duration drain =
      is_sure ? drain_of(candidate, profile.costs, protocol, candidate.size) : 0_s;
  return {std::move(made.streamed), made.steps, protocol, pace, doubt, warnings, drain};
}

Request NcclGroup::chosen(Choice choice, Bytes size) const {
  Request request = request_;
  request.algorithm = choice.algorithm_name();
  request.inter_node.clear();
  request.protocol = choice.protocol;
  request.size = size;
  return request;
}

const NcclCandidate& NcclGroup::candidate(LibraryAlgorithm algorithm) {
  if (const auto known = candidates_.find(algorithm); known != candidates_.end())
    return known->second;
  return candidates_[algorithm] = survey(chosen({algorithm}, survey_size), nullptr, true).candidate;
}

std::pair<Choice, Duration> NcclGroup::fastest(std::span<const Choice> choices, const Costs& costs,
                                               Bytes size) {
  std::pair<Choice, Duration> best;
  for (const Choice& choice : choices) {
    const Duration time = estimate_of(candidate(choice.algorithm), costs, choice.protocol, size);
    if (&choice == choices.data() || time < best.second) best = {choice, time};
  }
  return best;
}

Choice NcclGroup::choose(const Profile& profile, Bytes size) {
  std::vector<Choice> choices = tuned_choices(communicator_, profile, size);
  if (const std::optional<Protocol> wanted = request_.protocol) {
    // As under NCCL_PROTO: the tuner's best of what is left.
    choices = possible_choices(communicator_, profile.library, size);
    std::erase_if(choices, [&](Choice choice) {
      const bool only_simple =
          choice.algorithm == LibraryAlgorithm::nvls || choice.algorithm == LibraryAlgorithm::pat;
      return only_simple && *wanted != Protocol::simple;
    });
    for (Choice& choice : choices) choice.protocol = *wanted;
    if (choices.size() > 1 && profile.library.tuning != Tuning::fastest) {
      return std::ranges::min(choices, {}, [&](Choice choice) {
        return tuner_estimate(communicator_, profile, choice, size);
      });
    }
  }
  return choices.size() == 1 ? choices[0] : fastest(choices, profile.costs, size).first;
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
