#pragma once

// What the probes' JSON readers and writers share. Heavy: include it from sources only.
// A struct's json_members(JsonMembers&, Struct&) lists its members once, to write and to read.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <nlohmann/json.hpp>

#include "core/names.hpp"
#include "hwprobe/results.hpp"

namespace fabricsim {

using Json = nlohmann::ordered_json;

inline constexpr int probe_format_version = 1;

/// Of a whole number, or of each in a list.
struct JsonRange {
  std::uint64_t least = 0;
  std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
};

/// A value in a document. Reading it as the wrong type throws InputError with its file and path.
class JsonField {
 public:
  JsonField(const Json& value, std::string source, std::string path = "");

  /// Null counts as absent.
  [[nodiscard]] bool has(const std::string& key) const;
  [[nodiscard]] JsonField operator[](const std::string& key) const;
  [[nodiscard]] std::vector<JsonField> items() const;
  void allow_only(const std::vector<std::string_view>& keys) const;
  template <class Value>
  [[nodiscard]] Value as(JsonRange range = {}) const;
  [[noreturn]] void refuse(const std::string& expected) const;

 private:
  [[noreturn]] void fail(const std::string& problem) const;
  [[nodiscard]] double positive() const;
  [[nodiscard]] std::uint64_t whole(std::uint64_t least, std::uint64_t most) const;
  [[nodiscard]] Bytes size() const;
  [[nodiscard]] std::size_t position_in(Names names) const;

  const Json* value_;
  std::string source_;
  std::string path_;
};

template <class Value>
[[nodiscard]] Json json_of(Value value);

/// Reads members from `source` or, without one, writes them to `json`.
struct JsonMembers {
  const JsonField* source = nullptr;
  Json json = Json::object();

  template <class Value>
  void operator()(const std::string& key, Value& value, JsonRange range = {}) {
    if (source == nullptr) {
      json[key] = json_of(value);
    } else {
      value = (*source)[key].template as<Value>(range);
    }
  }

  /// A document may lack it.
  template <class Value>
  void optional(const std::string& key, Value& value) {
    if (source == nullptr || source->has(key)) (*this)(key, value);
  }

  /// Refuses the member that was read, unless `holds`.
  void expect(bool holds, const std::string& key, const std::string& expected) const {
    if (source != nullptr && !holds) (*source)[key].refuse(expected);
  }
};

template <class Value>
Value JsonField::as(JsonRange range) const {
  Value value{};
  if constexpr (std::is_same_v<Value, std::string>) {
    if (!value_->is_string()) refuse("text");
    value = value_->get<std::string>();
  } else if constexpr (std::is_same_v<Value, bool>) {
    if (!value_->is_boolean()) refuse("true or false");
    value = value_->get<bool>();
  } else if constexpr (std::is_integral_v<Value>) {
    const std::uint64_t largest = std::numeric_limits<Value>::max();
    value = static_cast<Value>(whole(range.least, std::min(range.most, largest)));
  } else if constexpr (std::is_enum_v<Value>) {
    value = static_cast<Value>(position_in(names_of(value)));
  } else if constexpr (std::is_same_v<Value, Bytes>) {
    value = size();
  } else if constexpr (std::is_same_v<Value, Duration>) {
    value = Duration(positive());
  } else if constexpr (requires { value.has_value(); }) {
    value = as<typename Value::value_type>(range);
  } else if constexpr (requires { value.begin(); }) {
    for (const JsonField& item : items())
      value.push_back(item.as<typename Value::value_type>(range));
  } else {
    JsonMembers members{this};
    json_members(members, value);
  }
  return value;
}

template <class Value>
Json json_of(Value value) {
  if constexpr (std::is_same_v<Value, std::string> || std::is_integral_v<Value>) {
    return value;
  } else if constexpr (std::is_enum_v<Value>) {
    return name_of(value);
  } else if constexpr (std::is_same_v<Value, Bytes>) {
    return static_cast<std::uint64_t>(value.count());
  } else if constexpr (std::is_same_v<Value, Duration>) {
    return value.seconds();
  } else if constexpr (requires { value.has_value(); }) {
    return value ? json_of(*value) : Json();
  } else if constexpr (requires { value.begin(); }) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(json_of(item));
    return list;
  } else {
    JsonMembers members;
    json_members(members, value);
    return members.json;
  }
}

/// Refuses bad syntax, repeated keys, deep nesting, and a `version` other than ours.
[[nodiscard]] Json parse_versioned_json(std::string_view text, const std::string& source);

/// An indent of -1 gives one line.
[[nodiscard]] std::string probe_json_text(const Json& document, int indent = 2);

void json_members(JsonMembers& members, Transfer& transfer);

}  // namespace fabricsim
