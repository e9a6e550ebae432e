#pragma once

#include "fabrics/inventory.hpp"
#include "input/scenario.hpp"
#include "study/results/result.hpp"
#include "workloads/job.hpp"

namespace fabricsim {

/// The fabric's inventory, with no GPUs on the bill for its storage nodes.
[[nodiscard]] Inventory cluster_inventory(const Scenario& scenario, const FabricShape& shape);
[[nodiscard]] Inventory cluster_inventory(const FabricSpec& spec, const StorageSpec& storage,
                                          const FabricShape& shape);

/// The fabric's warnings, with the building checked against that inventory.
[[nodiscard]] Warnings cluster_warnings(const Fabric& fabric, const FabricSpec& spec,
                                        const StorageSpec& storage);

/// The code of the warning that tokens are priced as if another kind of GPU were an H100. Its
/// message differs between kinds.
inline constexpr const char* default_gpu_price = "default-gpu-price";
[[nodiscard]] Warnings gpu_price_warnings(const TrainingSpec& step, const Prices& prices);

/// Prices the tokens of the training job that `result` has timed, or of each one among its jobs. A
/// job pays for the whole of its nodes, and keeps only the tokens of its goodput.
void price_tokens(Result& result, const Job& job, const Scenario& scenario,
                  const FabricShape& shape);

}  // namespace fabricsim
