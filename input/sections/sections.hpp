#pragma once

#include <vector>

#include "fabrics/placement.hpp"
#include "fabrics/spec.hpp"
#include "fabrics/storage.hpp"
#include "input/keys.hpp"
#include "sim/timing_options.hpp"
#include "workloads/jobs/spec.hpp"
#include "workloads/reliability.hpp"
#include "workloads/spec.hpp"
#include "workloads/training/gpu.hpp"

// The top-level sections of a scenario. Each is read in the file of its name.
namespace fabricsim {

/// `bandwidth`, `latency` and `efficiency`.
[[nodiscard]] Keys<LinkSpec> link_keys();
[[nodiscard]] const Keys<NodeSpec>& node_keys();

/// `fabric.transport`: a type, or a section.
[[nodiscard]] Takes<TransportSpec> transport_section();

/// With the keys of every type.
[[nodiscard]] const Form& fabric_form();
/// Reads `node`, `fabric` and `failures` from a scenario's top level, presets already applied.
[[nodiscard]] FabricSpec read_fabric(const Section& root);

/// A Slurm host list, or a list of them; as one, not yet expanded.
[[nodiscard]] Takes<std::string> host_list();
/// Whether a value, or any item of a list, names hosts where it might have numbered nodes.
[[nodiscard]] bool names_hosts(const Section& given);

[[nodiscard]] const Takes<std::vector<Failure>>& failure_list();

/// With the keys of every kind.
[[nodiscard]] Takes<WorkloadSpec> workload_section();
/// Reads `ranks`, `gpus_per_node` and `placement` from a `workload` section.
[[nodiscard]] PlacementSpec read_placement(const Section& workload);

[[nodiscard]] Takes<std::vector<JobSpec>> job_list();
[[nodiscard]] Takes<double> occupied_share();

// These three are in checkpoint.cpp.
[[nodiscard]] Form storage_form();
/// No nodes if the section is absent.
[[nodiscard]] StorageSpec read_storage(const Section& storage, const FabricSpec& fabric);
/// `{size: 1TB}`, or `{model: llama3-70b}` for that model's weights and optimizer state.
[[nodiscard]] Takes<Bytes> checkpoint_section();

[[nodiscard]] Keys<TimingOptions> model_keys();

[[nodiscard]] Takes<ReliabilitySpec> reliability_section();

/// `node.gpu`: a preset, or a section.
[[nodiscard]] Takes<GpuSpec> gpu_section();
/// In FLOP/s.
[[nodiscard]] Takes<double> flop_rate();

}  // namespace fabricsim
