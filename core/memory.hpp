#pragma once

#include <cstdint>
#include <string>

#include "core/units.hpp"

namespace fabricsim {

/// What this process can still allocate: the least that the machine, its control group and its
/// address-space limit allow.
[[nodiscard]] Bytes available_memory();

/// The bytes that this process's control groups, of version 1 or 2, leave it. `root` holds proc/
/// and sys/.
[[nodiscard]] double control_group_room(const std::string& root);

/// How many processes the kernel has killed for lack of memory since it started.
[[nodiscard]] std::uint64_t memory_kills();

}  // namespace fabricsim
