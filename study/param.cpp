#include "study/param.hpp"

#include <charconv>
#include <cmath>

#include <nlohmann/json.hpp>

#include "core/format.hpp"
#include "core/lists.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "input/value.hpp"

namespace fabricsim {
namespace {

Json parsed_scalar(std::string_view key, const std::string& text) {
  try {
    const Dimension dimension = dimension_of(key, text);
    if (dimension == Dimension::none) return parse_boolean(text);
    const double number = parse_quantity(dimension, text);
    if (number >= 0x1p53 && key.ends_with("seed")) return parse_count(text);
    return json_number(number);
  } catch (const InputError&) {
    return text;  // A name, or a fault that reading the point will report
  }
}

Json parsed_value(const std::string& key, const Value& value) {
  Json json;
  if (value.kind == Value::Kind::scalar) json = parsed_scalar(key, value.text);
  if (value.kind == Value::Kind::list) json = Json::array();
  if (value.kind == Value::Kind::map) json = Json::object();
  for (const ValuePtr& item : value.items) json.push_back(parsed_value(key, *item));
  for (const auto& [name, inner] : value.entries) {
    json[name] = parsed_value(std::string(key).append(".").append(name), *inner);
  }
  return json;
}

}  // namespace

std::string values_key(const Params& params) { return joined(params, "\n", &Param::json) + '\n'; }

Params without_key(Params params, const std::string& key) {
  std::erase_if(params, [&](const Param& param) { return param.key == key; });
  return params;
}

Param make_param(const std::string& key, const Value& value) {
  const Json json = parsed_value(key, value);
  Param param{key, value.text, json_text(json, -1)};
  if (json.is_number()) {
    param.number = json.get<double>();
    if (dimension_of(key, value.text) == Dimension::size && unit_of(value.text).empty()) {
      param.text = to_text(Bytes(*param.number));
    }
  }
  if (value.kind == Value::Kind::null) {
    param.text = "null";
  } else if (value.kind != Value::Kind::scalar) {
    param.text = to_yaml(value, YamlStyle::one_line);
  }
  return param;
}

Json params_json(const Params& params) {
  auto json = Json::object();
  for (const Param& param : params) json[param.key] = Json::parse(param.json);
  return json;
}

Json json_number(double number) {
  if (number != std::floor(number) || std::abs(number) >= 0x1p53) return number;
  return static_cast<std::int64_t>(number);
}

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string point_label(const std::string& variant, const Params& params) {
  std::string label = variant;
  for (const Param& param : params) {
    label += (label.empty() ? "" : ", ") + param.key + "=" + param.text;
  }
  return printable(label);
}

std::string_view unit_of(std::string_view text) {
  double number = 0;
  const char* rest = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  text.remove_prefix(static_cast<std::size_t>(rest - text.data()));
  while (text.starts_with(' ') || text.starts_with('_')) text = unit_of(text.substr(1));
  return text;
}

Dimension dimension_of(std::string_view key, std::string_view text) {
  const std::string_view unit = unit_of(text);
  if (unit.size() == text.size() || key.ends_with("name")) return Dimension::none;
  if (unit.ends_with('%')) return Dimension::share;
  if (unit.starts_with(':')) return Dimension::ratio;
  if (key.ends_with("flops")) return Dimension::flops;
  if (key.ends_with("size") && !contains(key, "groups")) return Dimension::size;
  if (unit.empty()) return Dimension::number;
  if (contains(key, "bandwidth") || key.ends_with("rate") || unit.ends_with("/s")) {
    return Dimension::bandwidth;
  }
  return contains("BKMGT", unit.back()) ? Dimension::size : Dimension::time;
}

double parse_quantity(Dimension dimension, std::string_view text) {
  if (dimension == Dimension::share) return parse_share(text);
  if (dimension == Dimension::ratio) return parse_ratio(text);
  if (dimension == Dimension::size) return parse_bytes(text).count();
  if (dimension == Dimension::time) return parse_duration(text).seconds();
  if (dimension == Dimension::bandwidth) return parse_bandwidth(text).bytes_per_s();
  if (dimension == Dimension::flops) return parse_flops(text);
  return parse_real(text);
}

}  // namespace fabricsim
