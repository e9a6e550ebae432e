#pragma once

#include <vector>

#include "sim/shortcuts/context.hpp"

namespace fabricsim {

/// By LinkId: the links that can never slow a flow, as in the core of a sprayed fabric with full
/// bisection. Each flow is held to the rate of its narrowest link, and these have room for all that
/// such links could feed them at once, from all the workload's ops. Routes must be fixed.
[[nodiscard]] std::vector<bool> find_spare_links(ShortcutContext& context);

}  // namespace fabricsim
