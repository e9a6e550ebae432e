#pragma once

#include <cstdint>
#include <span>

#include "study/run/store.hpp"
#include "validate/measurement.hpp"

namespace fabricsim {

/// `node.gpus` at the first valid point from `index` on; 1 if there is none.
[[nodiscard]] std::uint32_t gpus_of_node(const Study& study, std::size_t index = 0);

/// Gives each study the tables that have the collective, the GPUs and the GPUs per node of some of
/// its runs. Returns the logs' warnings, and one for each table that no study can show.
Warnings attach_measurements(const Measurements& found, std::span<StoredStudy> studies);

}  // namespace fabricsim
