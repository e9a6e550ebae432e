#pragma once

#include <iosfwd>
#include <span>
#include <string>

#include "study/analysis/baseline.hpp"
#include "study/analysis/inspection.hpp"
#include "study/analysis/scale_curve.hpp"
#include "study/check.hpp"

// What the commands print for programs.
namespace fabricsim {

/// One entry of `runs`, with its speed-up and savings where there is a baseline, and all its
/// warnings.
[[nodiscard]] Json compared_json(const Result& result, const AgainstBaseline& compared);

void write_run_json(const RunOutput& output, std::ostream& out);
void write_run_csv(const RunOutput& output, std::ostream& out);

[[nodiscard]] std::string check_json(const Study& study, const StudyCheck& check);

[[nodiscard]] std::string scale_json(std::span<const ScaleCurve> curves);
[[nodiscard]] std::string inspections_json(std::span<const Inspection> inspections);

}  // namespace fabricsim
