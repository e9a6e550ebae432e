#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "workloads/nccl/timing.hpp"
#include "workloads/time_range.hpp"

namespace fabricsim {

/// The request with the channels, and the algorithm between nodes, that the library would give it.
[[nodiscard]] Request as_library_runs(Request request, const Layout& layout);

/// A request that names its algorithm, as the library would run it.
struct LibraryRun {
  std::shared_ptr<const Schedule> streamed;
  std::uint32_t steps = 0;  ///< Of the schedule itself
  Protocol protocol = Protocol::simple;
  Pace pace;
  Doubt doubt;
  Warnings warnings;
  Duration drain;  ///< Of its busiest link; zero unless that is known and sure
};

/// One collective over one group of a fabric. The surveyor must outlive it.
class NcclGroup {
 public:
  NcclGroup(Surveyor& surveyor, Request request, std::vector<JobRank> members, Layout layout);

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }

  /// What NCCL would choose, within the request's protocol if it has one.
  [[nodiscard]] Choice choose(const Profile& profile, Bytes size);
  /// The request under that choice.
  [[nodiscard]] Request chosen(Choice choice, Bytes size) const;

  /// For a request that names its algorithm: with its protocol, or else the fastest. `own` is the
  /// user's schedule, if any.
  [[nodiscard]] LibraryRun run(const Profile& profile,
                               const std::shared_ptr<const Schedule>& own) const;

  /// Surveyed once, when it is first needed, to serve every size.
  [[nodiscard]] const NcclCandidate& candidate(LibraryAlgorithm algorithm);
  /// The fastest of `choices` in closed form, and its time.
  [[nodiscard]] std::pair<Choice, Duration> fastest(std::span<const Choice> choices,
                                                    const Costs& costs, Bytes size);

 private:
  struct Surveyed {
    NcclCandidate candidate;
    std::shared_ptr<const Schedule> streamed;
    std::uint32_t steps = 0;
  };
  [[nodiscard]] Surveyed survey(const Request& request, std::shared_ptr<const Schedule> own,
                                bool with_loads) const;

  Surveyor* surveyor_;
  Request request_;
  std::vector<JobRank> members_;
  Layout layout_;
  Communicator communicator_;
  std::map<LibraryAlgorithm, NcclCandidate> candidates_;
};

/// Throws KeyError if `algorithm: auto` cannot run the request on such a fabric.
void check_auto(const Request& request, const FabricShape& shape);

}  // namespace fabricsim
