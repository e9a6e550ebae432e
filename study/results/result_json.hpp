#pragma once

#include <optional>

#include "study/results/result.hpp"

namespace fabricsim {

/// One entry of `runs`, as `run` prints it and `--out` stores it.
[[nodiscard]] Json result_json(Result result);

/// The reverse, exact to the last bit, except that params come back as JSON only.
/// Throws nlohmann::json::exception or InputError.
[[nodiscard]] Result result_from_json(const Json& json);
/// The same, but nothing if no run could have given these figures: one is out of its range, or two
/// contradict each other.
[[nodiscard]] std::optional<Result> possible_result(const Json& json);

/// Sets `json`'s field `warnings`, unless there are none.
void add_warnings_json(Warnings warnings, Json& json);

// The objects of these names in a run's JSON.
[[nodiscard]] Json training_json(TrainingResult training);
[[nodiscard]] Json reliability_json(Reliability reliability);

}  // namespace fabricsim
