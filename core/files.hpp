#pragma once

#include <string>
#include <string_view>

#include "core/units.hpp"

namespace fabricsim {

/// The bytes of a file or pipe. Throws InputError if it is unreadable or longer than `limit`.
[[nodiscard]] std::string read_file(const std::string& path, Bytes limit);

/// Replaces the file whole or not at all. Throws Unfinished if there is no room for it, and
/// InputError for any other cause.
void write_file(const std::string& path, std::string_view contents);

/// A file that fabricsim_embed() compiled into the program.
struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};

}  // namespace fabricsim
