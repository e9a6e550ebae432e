#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "input/formats/trace/stream.hpp"

namespace fabricsim::traces {

/// Cuts a JSON document into values without parsing them. A parser would need the document whole,
/// and would refuse all of it for one stray quote in a name that nothing needs.
class JsonCutter {
 public:
  explicit JsonCutter(TraceStream& stream) : stream_(stream) {}

  /// Takes the next character past any blanks and commas, if it is this one.
  bool take(char mark);
  /// Whether only blanks are left.
  [[nodiscard]] bool at_end() { return !next(); }
  /// Valid until the next call. If a string in it is left open, as by a raw quote, it runs to the
  /// next line that opens an object or closes a list, where the profiler's next event starts.
  [[nodiscard]] std::string_view value();

  /// Throws an InputError that names the line of the last value.
  [[noreturn]] void fail(const std::string& problem, const std::string& hint = "") const;

 private:
  std::optional<char> next();
  std::size_t end_of_broken(std::size_t from);
  [[noreturn]] void fail_cut_short() const;

  TraceStream& stream_;
  std::size_t line_ = 1;
  std::size_t value_line_ = 1;
};

}  // namespace fabricsim::traces
