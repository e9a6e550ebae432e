#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/text/param_cells.hpp"
#include "study/analysis/comparison.hpp"

// What follows the table of runs.
namespace fabricsim {

/// What follows a time: " *" or " *?", or as many spaces as other rows need. `row` is unset for the
/// column's title.
[[nodiscard]] std::string fastest_mark(const Contests& contests,
                                       std::optional<std::size_t> row = {});

/// The tables that follow a study of one run: the parts of its step, its reliability, tiers,
/// phases, ops and candidates.
[[nodiscard]] std::string run_details(const Result& result);

/// The median and tail over `model.seed`, after a blank line; empty unless it is swept.
[[nodiscard]] std::string seed_table(std::span<const Result> results, Footnotes& footnotes);

/// A line for each mark and term that the table of runs uses.
[[nodiscard]] std::vector<std::string> run_legend(const RunOutput& output,
                                                  const Contests& contests);

}  // namespace fabricsim
