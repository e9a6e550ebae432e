#include "hwprobe/json.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "core/errors.hpp"

namespace fabricsim {

JsonField::JsonField(const Json& value, std::string source, std::string path)
    : value_(&value), source_(std::move(source)), path_(std::move(path)) {}

bool JsonField::has(const std::string& key) const {
  return value_->contains(key) && !value_->at(key).is_null();
}

JsonField JsonField::operator[](const std::string& key) const {
  if (!value_->is_object()) refuse("an object");
  if (!has(key)) fail(fmt::format("\"{}\" is missing", key));
  return {value_->at(key), source_, path_.empty() ? key : path_ + "." + key};
}

std::vector<JsonField> JsonField::items() const {
  if (!value_->is_array()) refuse("a list");
  std::vector<JsonField> fields;
  for (const Json& item : *value_) {
    fields.emplace_back(item, source_, fmt::format("{}[{}]", path_, fields.size()));
  }
  return fields;
}

void JsonField::allow_only(const std::vector<std::string_view>& keys) const {
  if (!value_->is_object()) refuse("an object");
  for (const auto& item : value_->items()) {
    if (std::ranges::count(keys, item.key()) > 0) continue;
    fail(
        fmt::format("unknown key \"{}\"; the keys here are {}", item.key(), fmt::join(keys, ", ")));
  }
}

double JsonField::positive() const {
  if (!value_->is_number() || value_->get<double>() <= 0) refuse("a number above 0");
  return value_->get<double>();
}

std::uint64_t JsonField::whole(std::uint64_t least, std::uint64_t most) const {
  const double number = value_->is_number() ? value_->get<double>() : -1;
  const bool exact = value_->is_number_unsigned() ||
                     (number == std::floor(number) && number >= 0 && number <= 0x1p53);
  if (!exact || value_->get<std::uint64_t>() < least || value_->get<std::uint64_t>() > most) {
    refuse(fmt::format("a whole number from {} to {}", least, most));
  }
  return value_->get<std::uint64_t>();
}

Bytes JsonField::size() const {
  const double count = positive();
  if (count != std::floor(count) || count > 0x1p53) refuse("a whole number of bytes");
  return Bytes(count);
}

std::size_t JsonField::position_in(Names names) const {
  const auto found = std::ranges::find(names, as<std::string>());
  if (found == names.end()) refuse(fmt::format("one of {}", fmt::join(names, ", ")));
  return static_cast<std::size_t>(found - names.begin());
}

void JsonField::refuse(const std::string& expected) const {
  fail(fmt::format("found {:.60}; expected {}", probe_json_text(*value_, -1), expected));
}

void JsonField::fail(const std::string& problem) const {
  throw InputError(fmt::format("{}: {}{}{}", source_, path_, path_.empty() ? "" : ": ", problem));
}

Json parse_versioned_json(std::string_view text, const std::string& source) {
  constexpr int deepest = 16;
  std::vector<std::set<std::string>> open_objects;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > deepest) throw InputError(source + ": nested too deeply for a probe's JSON");
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event == Json::parse_event_t::key &&
        !open_objects.back().insert(parsed.get<std::string>()).second) {
      throw InputError(
          fmt::format("{}: the key {} is repeated", source, probe_json_text(parsed, -1)));
    }
    return true;
  };
  Json document;
  try {
    document = Json::parse(text, watch, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(
        fmt::format("{}: not JSON in UTF-8:{:.200}", source, cause.substr(cause.find(']') + 1)));
  }
  const JsonField version = JsonField(document, source)["version"];
  if (version.as<int>() != probe_format_version) {
    version.refuse(fmt::format("{}, which this release reads", probe_format_version));
  }
  return document;
}

std::string probe_json_text(const Json& document, int indent) {
  return document.dump(indent, ' ', false, Json::error_handler_t::replace) +
         (indent < 0 ? "" : "\n");
}

}  // namespace fabricsim
