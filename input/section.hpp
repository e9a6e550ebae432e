#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "core/units.hpp"

namespace fabricsim {

struct Value;
struct Reading;
namespace traces {
class TraceFiles;
}

/// A file that a scenario names. It is read once for a whole study.
struct InputFile {
  std::string name;  ///< For messages
  std::string text;
  std::string digest;  ///< Of the text
};

/// Where a value was given. Later layers win.
enum class Layer : std::uint8_t { preset, profile, file, variant, sweep, command_line };

/// A cursor on one value of a YAML document: a map, a list, a scalar, or nothing where the key is
/// absent or null. Every fault is an InputError of the form "file:line: key: problem".
///
///     point.allow({"bytes", "ranks", "time"});
///     size = point["bytes"].bytes();             // required
///     ranks = point["ranks"].count(1, 1024, 8);  // with a default
///     if (const Section given = point["time"]) time = given.duration();
class Section {
 public:
  static constexpr std::uint32_t any_count = std::numeric_limits<std::uint32_t>::max();

  /// The root of a document.
  Section(std::shared_ptr<const Value> root, std::shared_ptr<Reading> reading);

  /// Whether the value is present.
  explicit operator bool() const;
  [[nodiscard]] bool is_scalar() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool is_map() const;

  /// A key of this map. Every key of an absent section is absent.
  [[nodiscard]] Section operator[](std::string_view key) const;
  /// Refuses every other key of this map, naming the nearest spelling. Call it first.
  void allow(std::initializer_list<std::string_view> keys) const;
  void allow(Names keys) const;
  /// The keys of this map that are present, in order.
  [[nodiscard]] std::vector<std::string> keys() const;
  /// The items of this list, whose keys read "failures[2]"; none if it is absent.
  [[nodiscard]] std::vector<Section> items() const;

  // An absent value is an error, unless there is a fallback. Only real() may be negative.
  [[nodiscard]] std::string text(std::optional<std::string> fallback = {}) const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] double real() const;
  /// From 0 to 1: "50%" or 0.5.
  [[nodiscard]] double share() const;
  /// Above zero: 2 or "2:1".
  [[nodiscard]] double ratio() const;
  [[nodiscard]] Bytes bytes() const;
  [[nodiscard]] Duration duration() const;
  /// Above zero.
  [[nodiscard]] Bandwidth bandwidth() const;
  [[nodiscard]] std::uint32_t count(std::uint32_t least, std::uint32_t most,
                                    std::optional<std::uint32_t> fallback = {}) const;

  /// The index of the name given, however it is spelled.
  [[nodiscard]] std::size_t choice_index(Names names) const;

  /// Applies a function of the text, such as parse_count, adding the place to its InputError.
  template <class Parse>
  [[nodiscard]] auto parsed(Parse parse) const {
    const std::string given = text();
    try {
      return parse(given);
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

  /// The file that this value names, relative to the file that gave the value. Built-in examples
  /// name built-in files. A stored result is reused only while the text stays the same.
  [[nodiscard]] std::shared_ptr<const InputFile> file(Bytes limit = 16_MiB) const;
  /// The root of that file as YAML, under the limits of a scenario.
  [[nodiscard]] Section document() const;
  /// Likewise the trace that it names, which is too large to keep as text. Null in a stored study.
  [[nodiscard]] std::shared_ptr<traces::TraceFiles> trace_files() const;

  /// Decides between two keys that exclude each other, such as a preset's and the user's.
  [[nodiscard]] Layer layer() const;

  /// "file:line: key: problem". An absent value is placed at the section that lacks it.
  [[nodiscard]] std::string message(std::string_view problem) const;
  /// The same for a dotted key below this section, such as a KeyError's.
  [[nodiscard]] std::string message(std::string_view key, std::string_view problem) const;
  [[noreturn]] void fail(std::string_view problem) const;
  [[noreturn]] void fail(std::string_view key, std::string_view problem) const;
  /// Fails with a `problem` in which "{}" stands for this value, in quotes.
  [[noreturn]] void reject(std::string_view problem) const;
  /// Fails if the value is present: for a key that would have no effect.
  void forbid(std::string_view problem) const;

  /// Runs `work`, adding the file and line to a KeyError. Call it on the root.
  template <class Work>
  auto locating(Work work) const {
    try {
      return work();
    } catch (const KeyError& error) {
      fail(error.field(), error.message());
    }
  }

 private:
  [[nodiscard]] Section child(const Value* value, std::string key) const;
  /// This section, if it is one value.
  [[nodiscard]] const Section& scalar(std::string_view expected) const;
  [[noreturn]] void fail_expecting(std::string_view expected) const;

  std::shared_ptr<const Value> root_;
  std::shared_ptr<Reading> reading_;
  const Value* value_;  ///< Null if absent
  const Value* place_;  ///< The value, or the nearest one around it that exists
  std::string key_;     ///< Dotted, such as "fabric.link.latency"; empty at the root
};

/// The root of a YAML document; `name` stands for its file in messages and relative paths.
[[nodiscard]] Section parse_section(std::string_view yaml, const std::string& name = "test.yaml");

}  // namespace fabricsim
