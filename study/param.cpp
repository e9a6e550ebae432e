#include "study/param.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "core/format.hpp"
#include "core/lists.hpp"
#include "core/parse.hpp"
#include "input/quantity.hpp"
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

}  // namespace fabricsim
