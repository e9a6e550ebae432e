#include "input/formats/trace/stream.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include <fmt/core.h>
#include <zlib.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/random.hpp"

namespace fabricsim::traces {
namespace {

constexpr unsigned block_size = 1 << 20;

Bytes bytes_of(auto count) { return Bytes(static_cast<double>(count)); }

}  // namespace

TraceStream::TraceStream(const std::string& path)
    : name_(path), file_(gzopen(path.c_str(), "rb"), gzclose) {
  if (!file_) throw InputError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  std::error_code no_size;
  if (const auto size = std::filesystem::file_size(path, no_size);
      !no_size && bytes_of(size) > largest_trace) {
    fail("the file is over the limit of " + to_text(largest_trace), "profile fewer steps");
  }
  gzbuffer(file_.get(), block_size / 8);
}

TraceStream::TraceStream(std::string name, std::string_view text)
    : name_(std::move(name)),
      buffer_(std::string(text).append(padding, ' ')),
      end_(text.size()),
      hash_(std::hash<std::string_view>()(text)) {}

bool TraceStream::read_more() {
  if (!file_) return false;
  if (bytes_of(end_ - begin_) > largest_record)
    fail("one record is over the limit of " + to_text(largest_record));
  buffer_.erase(0, begin_);
  end_ -= std::exchange(begin_, 0);
  buffer_.resize(end_ + block_size + padding);
  const int count = gzread(file_.get(), buffer_.data() + end_, block_size);
  int code = Z_OK;
  const std::string_view cause = gzerror(file_.get(), &code);
  if (code == Z_BUF_ERROR) fail("the gzip file is cut short", "copy it again");
  if (count < 0) fail("cannot be read" + std::string(cause.substr(cause.rfind(':'))));

  const Bytes expanded = bytes_of(gztell(file_.get()));
  if (expanded > largest_trace)
    fail("it expands to over the limit of " + to_text(largest_trace), "profile fewer steps");
  const auto packed = gzoffset(file_.get());  // Negative for a pipe
  if (expanded > 16_MiB && packed > 0 && expanded > most_expansion * bytes_of(packed)) {
    fail(fmt::format("gzip expands it over the limit of {} times", most_expansion),
         "if it is a real trace, unpack it first");
  }
  hash_ = mix(hash_, std::hash<std::string_view>()({buffer_.data() + end_, std::size_t(count)}));
  end_ += count;
  return count > 0;
}

std::string_view TraceStream::at_least(std::size_t size) {
  while (end_ - begin_ < size && read_more()) {
  }
  return window();
}

void TraceStream::fail(const std::string& problem, const std::string& hint) const {
  throw InputError(name_ + ": " + problem, hint);
}

}  // namespace fabricsim::traces
