#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hwprobe/results.hpp"

namespace fabricsim {

/// Every ordered pair one way, every pair both ways, each GPU to and from the host, and each GPU
/// to all the others.
[[nodiscard]] std::vector<Transfer> all_transfers(const std::vector<int>& gpus,
                                                  const std::vector<Bytes>& sizes);

/// JSON with one transfer to a line, for editing.
[[nodiscard]] std::string plan_text(const std::vector<Transfer>& transfers);
[[nodiscard]] std::vector<Transfer> read_plan(std::string_view text, const std::string& source);

/// "0 -> 1", "0 <-> 1", "host -> 0", "0 -> 1-7".
[[nodiscard]] std::string route_text(const Transfer& transfer);

}  // namespace fabricsim
