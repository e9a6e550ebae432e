#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace fabricsim {

using Json = nlohmann::ordered_json;

/// The value that one swept key has at one point.
struct Param {
  std::string key;
  std::string text;              ///< For people: "1 GiB"
  std::string json;              ///< Parsed, as JSON text: "1073741824"
  std::optional<double> number;  ///< In bytes, seconds or bytes a second, if it is one
};

using Params = std::vector<Param>;

/// Text that is the same for two lists of the same keys exactly when their values are.
[[nodiscard]] std::string values_key(const Params& params);

[[nodiscard]] Params without_key(Params params, const std::string& key);

struct Value;
[[nodiscard]] Param make_param(const std::string& key, const Value& value);

/// The `params` object of every command's JSON.
[[nodiscard]] Json params_json(const Params& params);

/// A whole number is written without a decimal point.
[[nodiscard]] Json json_number(double number);

/// Bytes that are not UTF-8, which users' text may hold, become U+FFFD. An indent of -1 gives one
/// line.
[[nodiscard]] std::string json_text(const Json& json, int indent = 2);

/// "spine, workload.size=1 GiB"; empty where there is neither a variant nor a sweep.
[[nodiscard]] std::string point_label(const std::string& variant, const Params& params);

/// What a swept value measures. A sweep may set any key, so this comes from its unit.
enum class Dimension { none, number, share, ratio, size, time, bandwidth, flops };

/// The key decides only where a unit does not: a bare "G" is bits a second for a bandwidth.
[[nodiscard]] Dimension dimension_of(std::string_view key, std::string_view text);

/// In bytes, seconds or bytes a second. Throws InputError.
[[nodiscard]] double parse_quantity(Dimension dimension, std::string_view text);

/// What follows the digits: "Gb/s" for "400 Gb/s".
[[nodiscard]] std::string_view unit_of(std::string_view text);

}  // namespace fabricsim
