#pragma once

#include <string>
#include <string_view>

#include "workloads/trace/recording.hpp"

// The workload text of ASTRA-sim 1 and SimAI: a policy, a count of layers, and a line for each.
namespace fabricsim::traces {

/// Whether the text starts with one of the policies.
[[nodiscard]] bool is_simai(std::string_view start);
/// `name` stands for the file in messages. Throws InputError.
[[nodiscard]] Recording read_simai(std::string_view text, const std::string& name);

}  // namespace fabricsim::traces
