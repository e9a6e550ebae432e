#pragma once

#include <span>
#include <string>

#include "validate/ranking.hpp"

namespace fabricsim {

/// A table of points for each case, with its warnings under it.
[[nodiscard]] std::string points_text(std::span<const Case> cases);

/// One row for each case, with the codes of its warnings, and one for all together if they are
/// measurements without bounds.
[[nodiscard]] std::string summary_text(std::span<const Case> cases);

/// A line for each.
[[nodiscard]] std::string warning_lines(const Warnings& warnings);

/// A row for each hypothesis, and the verdict.
[[nodiscard]] std::string ranking_text(const Ranking& ranking);

/// `general` are the warnings that belong to no one case. With a `ranking`, the cases are its
/// best's.
[[nodiscard]] std::string cases_json(std::span<const Case> cases, const Warnings& general,
                                     const Ranking* ranking = nullptr);

}  // namespace fabricsim
