#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "validate/testbed.hpp"

namespace fabricsim {

enum class CaseKind : std::uint8_t { closed_form, published, measured };
inline constexpr std::array<std::string_view, 3> case_kind_names = {"closed-form", "published",
                                                                    "measured"};

enum class Figure : std::uint8_t { time, rate, ratio };

struct CasePoint {
  std::string label;          ///< Of a point that has no size
  std::optional<Bytes> size;  ///< Of a measured point
  std::string algorithm;
  std::string protocol;
  double expected = 0;  ///< In seconds, in bytes a second, or bare
  double predicted = 0;
  std::optional<TimeRange> range;  ///< Of a calibrated time

  [[nodiscard]] double error() const { return predicted / expected - 1; }
};

/// Of the errors' magnitudes.
struct ErrorSummary {
  std::size_t points = 0;
  double median = 0;
  double worst = 0;
  std::optional<double> median_from_1gib;
  double p90 = 0;  ///< By nearest rank
  /// The share of the points with a range whose measurement lies in it.
  std::optional<double> coverage;
};

/// The most that a built-in case may be wrong by.
struct Bounds {
  std::optional<double> median;
  std::optional<double> worst;
  std::optional<double> median_from_1gib;
};

/// Predictions for healthy clusters are meant to be within this factor at nine sizes in ten.
inline constexpr double usual_miss = 1.35;

/// Predictions beside what they should be.
struct Case {
  std::string name;
  std::string source;
  CaseKind kind = CaseKind::measured;
  bool used_in_fit = false;
  Figure figure = Figure::time;
  std::optional<Measurement> table;  ///< Of a measured case
  std::vector<std::string> unfitted;
  Bounds bounds;
  std::vector<CasePoint> points;
  Warnings warnings;

  [[nodiscard]] ErrorSummary errors() const;
  [[nodiscard]] bool within_bounds() const;
  /// Measured over predicted time: the median of the three largest sizes, of those large enough to
  /// show a link's rate. 1 if there is none.
  [[nodiscard]] double slowdown_at_large_sizes() const;
};

/// Over the points of all the cases, of which there is at least one.
[[nodiscard]] ErrorSummary pooled_errors(std::span<const Case> cases);

/// Those of the cases and then the general ones, each once.
[[nodiscard]] Warnings all_warnings(std::span<const Case> cases, const Warnings& general);

/// Predicts every sample of the table: by the scenario's named algorithm if `use_named` and it can
/// run the collective, and otherwise as the library would.
[[nodiscard]] Case compare(Testbed& testbed, const Measurement& table, const Profile& profile,
                           bool use_named);

/// "allreduce on 2 x 8 GPUs".
[[nodiscard]] std::string title_of(const Measurement& table);

/// Tells a table from any other, whatever its file is called.
[[nodiscard]] std::string fingerprint(const Measurement& table);

/// Runs the cases of validate/cases/, which are compiled in.
[[nodiscard]] std::vector<Case> run_builtin_cases();

}  // namespace fabricsim
