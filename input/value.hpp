#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "input/section.hpp"

namespace fabricsim {

/// Where YAML text came from.
struct Source {
  std::string name;      ///< For messages
  std::string folder;    ///< Its relative paths start here
  bool builtin = false;  ///< `folder` is within the compiled-in scenarios/

  [[nodiscard]] static std::shared_ptr<const Source> of_file(const std::string& path);
  [[nodiscard]] static std::shared_ptr<const Source> of_builtin(std::string_view path);
};

struct Origin {
  std::shared_ptr<const Source> source;
  int line = 0;  ///< From 1; 0 where lines mean nothing
  Layer layer = Layer::file;

  /// "study.yaml:12".
  [[nodiscard]] std::string text() const;
};

using ValuePtr = std::shared_ptr<const Value>;

/// A YAML value. Trees share their branches, so a sweep's point costs only the keys that change.
struct Value {
  enum class Kind : std::uint8_t { null, scalar, list, map };
  struct Entry {
    std::string key;
    ValuePtr value;
  };

  Kind kind = Kind::null;
  Origin origin;  ///< In a map, the key's
  std::string text;
  std::vector<ValuePtr> items;
  std::vector<Entry> entries;

  /// A null pointer if there is no such key; a null value if the key is given as null.
  [[nodiscard]] ValuePtr find(std::string_view key) const;
  void set(std::string_view key, ValuePtr value);
  void erase(std::string_view key);
};

[[nodiscard]] inline ValuePtr freeze(Value value) {
  return std::make_shared<const Value>(std::move(value));
}
[[nodiscard]] inline bool is_map(const ValuePtr& value) {
  return value && value->kind == Value::Kind::map;
}

inline constexpr Bytes largest_scenario = 16_MiB;
inline constexpr std::size_t deepest_nesting = 64;

/// Reads one YAML document, with aliases and merge keys resolved, within the limits of a scenario.
/// `start` is the origin of its first line. An empty document is a null value.
[[nodiscard]] ValuePtr parse_yaml(std::string_view text, const Origin& start);

enum class YamlStyle { block, one_line };

/// Keys whose value is null are left out.
[[nodiscard]] std::string to_yaml(const Value& value, YamlStyle style);

/// The parts of "failures[2].link" or "failures.2.link".
using KeyPath = std::vector<std::string>;
[[nodiscard]] KeyPath split_key(std::string_view dotted);

/// `upper` over `lower`: maps merge key by key, and anything else replaces. Either may be absent.
[[nodiscard]] ValuePtr merged(const ValuePtr& lower, const ValuePtr& upper);

/// A copy of the tree that counts as given in `layer`.
[[nodiscard]] ValuePtr in_layer(const ValuePtr& value, Layer layer);

/// Appends text that differs between two trees exactly when their contents do, origins and the
/// order of keys aside.
void append_signature(const ValuePtr& value, std::string& text);

/// Replaces the value at one key, or the whole section there.
struct Override {
  KeyPath path;
  ValuePtr value;

  /// Whether this leaves nothing of an earlier override.
  [[nodiscard]] bool hides(const Override& earlier) const;
  /// Adds any sections missing on the way. Throws InputError if a scalar is in the way.
  [[nodiscard]] ValuePtr applied_to(const ValuePtr& root) const;
};

/// The scenario of one point: its presets, then its profile, then `file`, then each override.
[[nodiscard]] ValuePtr resolve_layers(ValuePtr file, const std::vector<const Override*>& overrides,
                                      const std::shared_ptr<Reading>& reading);

}  // namespace fabricsim
