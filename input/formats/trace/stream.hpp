#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "core/units.hpp"

struct gzFile_s;

namespace fabricsim::traces {

inline constexpr Bytes largest_trace = 8_GiB;    ///< Of one file, and of what gzip expands it to
inline constexpr double most_expansion = 200;    ///< Real traces expand up to 25 times
inline constexpr Bytes largest_record = 64_MiB;  ///< An event, a node, or all of a text workload

/// A window that slides over a file, plain or gzipped, so that a large one is never held whole.
class TraceStream {
 public:
  /// This many bytes past the window may be read, as the JSON parser asks.
  static constexpr std::size_t padding = 64;

  /// Throws InputError, here or later, if the file is unreadable or past a limit.
  explicit TraceStream(const std::string& path);
  /// Of plain text in memory.
  TraceStream(std::string name, std::string_view text);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// What has been read and not yet dropped. Reading more moves it.
  [[nodiscard]] std::string_view window() const { return {buffer_.data() + begin_, end_ - begin_}; }
  /// Widens the window, unless the file has ended.
  bool read_more();
  /// The window, widened to `size` if the file has that much left.
  std::string_view at_least(std::size_t size);
  void drop(std::size_t size) { begin_ += size; }
  /// Of all that has been read.
  [[nodiscard]] std::size_t hash() const { return hash_; }

  /// Throws an InputError that names the file.
  [[noreturn]] void fail(const std::string& problem, const std::string& hint = "") const;

 private:
  std::string name_;
  std::shared_ptr<gzFile_s> file_;
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t hash_ = 0;
};

}  // namespace fabricsim::traces
