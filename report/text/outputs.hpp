#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "study/analysis/inspection.hpp"
#include "study/analysis/scale_curve.hpp"
#include "study/analysis/schedule_summary.hpp"
#include "study/check.hpp"
#include "study/run/runner.hpp"

// What the commands print for people.
namespace fabricsim {

/// Leaves out the least important columns until the table fits `width`, if it can.
[[nodiscard]] std::string run_table(const RunOutput& output, std::size_t width);

/// The results as nccl-tests would print them: a table for each run of rows that differ only in
/// size. A row that nccl-tests could not have produced becomes a comment that says why.
[[nodiscard]] std::string nccl_tests_text(std::span<const Result> results);

/// "[######--------------]  30%  300 of 1,000 runs, 2 min left". Reused runs took no time, so they
/// do not count toward the pace.
[[nodiscard]] std::string progress_line(const Progress& progress, Duration elapsed);

/// What a long study says once where no progress is shown; nothing while it is too early to tell,
/// or if little is left.
[[nodiscard]] std::optional<std::string> long_run_notice(const Progress& progress,
                                                         Duration elapsed);

/// What `check` prints: the count of runs and errors, and what the runs will cost.
[[nodiscard]] std::string check_text(const Study& study, const StudyCheck& check);

/// A table and a verdict for each curve, in at most `width` columns where it can.
[[nodiscard]] std::string scale_text(std::span<const ScaleCurve> curves, std::size_t width);

[[nodiscard]] std::string inspections_table(std::span<const Inspection> inspections);

[[nodiscard]] std::string schedule_text(const ScheduleSummary& schedule);
[[nodiscard]] std::string schedules_json(const std::vector<ScheduleSummary>& schedules);

/// All that is built in, by kind.
[[nodiscard]] std::string preset_list(bool as_json);

/// "profile/NAME" picks the kind where two have one name; otherwise the first kind wins.
[[nodiscard]] std::string preset_text(const std::string& wanted, bool as_json);

}  // namespace fabricsim
