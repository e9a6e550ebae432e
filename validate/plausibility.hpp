#pragma once

#include "validate/comparison.hpp"
#include "validate/robust_fit.hpp"

namespace fabricsim {

/// A warning for each of the `fitted` costs that healthy hardware would not give. A collective runs
/// at the pace of its slowest part, so a fit takes one bad part for a fault of all its kind.
/// Without `scale_up` links, their efficiencies are shares of no real rate and are not judged.
[[nodiscard]] Warnings implausible_costs(Costs costs, const ParameterKeys& fitted, bool scale_up);

/// Warns of a table that its own fit misses. Beside healthy logs, the fit takes the large sizes of
/// a run with one bad part for outliers, which neither a cost nor the median error shows.
[[nodiscard]] Warnings unexplained_by_fit(const Case& fitted);

}  // namespace fabricsim
