#include "core/files.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <random>

#include <fmt/core.h>
#include <unistd.h>

#include "core/errors.hpp"
#include "core/format.hpp"

namespace fabricsim {
namespace {

using OpenFile = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })>;

[[noreturn]] void throw_file_error(std::string_view action, const std::string& path, int cause) {
  const bool no_room = cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EPIPE;
  Error(no_room ? ErrorCode::unfinished : ErrorCode::bad_input,
        fmt::format("cannot {} {}: {}", action, path, std::strerror(cause)))
      .raise();
}

bool put(const OpenFile& file, std::string_view contents) {
  return file && std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
         std::fflush(file.get()) == 0;
}

}  // namespace

std::string read_file(const std::string& path, Bytes limit) {
  const OpenFile file(std::fopen(path.c_str(), "rb"));
  if (!file) throw_file_error("read", path, errno);
  std::string contents;
  std::array<char, 65536> buffer{};
  while (const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    contents.append(buffer.data(), count);
    if (static_cast<double>(contents.size()) > limit.count()) {
      throw InputError(fmt::format("{}: the file is over the limit of {}", path, to_text(limit)));
    }
  }
  if (std::ferror(file.get()) != 0) throw_file_error("read", path, errno);
  return contents;
}

void write_file(const std::string& path, std::string_view contents) {
  std::error_code absent;
  const auto status = std::filesystem::symlink_status(path, absent);
  if (std::filesystem::is_other(status) || std::filesystem::is_symlink(status)) {
    // A rename would replace the pipe, device or link itself.
    const OpenFile file(std::fopen(path.c_str(), "wb"));
    if (!put(file, contents)) throw_file_error("write", path, errno);
    return;
  }
  // Process ids repeat across the machines that share a folder, so the name is random.
  const std::string draft = fmt::format("{}.{:08x}.part", path, std::random_device()());
  const OpenFile file(std::fopen(draft.c_str(), "wbx"));
  if (!put(file, contents) || fsync(fileno(file.get())) != 0 ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    if (file) std::remove(draft.c_str());
    throw_file_error("write", path, cause);
  }
}

}  // namespace fabricsim
