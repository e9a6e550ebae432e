#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "input/sections/sections.hpp"

namespace fabricsim {

/// How one kind of workload is read.
struct WorkloadReader {
  std::string_view marker;  ///< The key of `workload` that selects it; empty for the default kind
  Form keys;                ///< All that it takes in `workload`
  WorkloadSpec (*read)(const Section& workload);
};

// Each is defined in the file of its kind's name.
WorkloadReader ops_reader();
WorkloadReader training_reader();
WorkloadReader flows_reader();
WorkloadReader checkpoint_reader();
WorkloadReader trace_reader();

/// The default kind comes first.
inline const std::vector<WorkloadReader>& workload_kinds() {
  static const std::vector<WorkloadReader> kinds{ops_reader(), training_reader(), flows_reader(),
                                                 checkpoint_reader(), trace_reader()};
  return kinds;
}

// The parts that kinds share, from workload.cpp, request.cpp and model_shape.cpp.

inline constexpr std::uint32_t most_ranks = 1U << 22;
inline constexpr std::uint32_t most_sequence_tokens = 1U << 28;

/// `gpus_per_node` and `placement`, for a kind of workload that sets its own number of ranks.
[[nodiscard]] const Keys<PlacementSpec>& node_use_keys();
/// Those and `ranks`.
[[nodiscard]] const Keys<PlacementSpec>& placement_keys();

/// Refuses the keys of `workload` that `form` lacks. A sweep or a variant may put the kind of
/// `marker` in the place of the file's collective, whose keys are then let be.
void allow_only(const Section& workload, const Form& form, std::string_view marker,
                std::string_view problem);

[[nodiscard]] Takes<Bytes> buffer_size();
/// The keys that describe one collective, which only read_request() reads.
[[nodiscard]] const Keys<OpSpec>& request_keys();
/// Those of them that choose how any collective runs, whatever it is.
[[nodiscard]] const Keys<Request>& algorithm_keys();
/// Reads request_keys() into `op`. Any that `own` lacks comes from `defaults`, where it applies.
/// The keys of `defaults` that were looked at are added to `inherited`.
void read_request(const Section& own, const Section& defaults, OpSpec& op,
                  std::set<std::string_view>& inherited);

/// `workload.training.model`: a preset's name, a shape, or a preset with keys beside it.
[[nodiscard]] Takes<ModelShape> model_shape();
/// Bytes per value, such as 4 for FP32.
[[nodiscard]] Takes<double> value_width();

}  // namespace fabricsim
