#pragma once

#include <span>

#include "validate/robust_fit.hpp"
#include "validate/testbed.hpp"

namespace fabricsim {

using Tables = std::span<const Measurement* const>;

struct LibraryFit {
  Library library;
  Fit fit;
};

/// Fits collectives as the library would run them. A log does not say which algorithm ran, so
/// every way in which the library could be set up is tried, and the one that fits best is kept.
[[nodiscard]] LibraryFit fit_library(Testbed& testbed, Tables tables, Costs defaults,
                                     ParameterKeys fixed);

[[nodiscard]] std::size_t count_samples(Tables tables);

}  // namespace fabricsim
