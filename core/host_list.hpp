#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fabricsim {

inline constexpr std::size_t most_hosts = 262'144;

/// The names of a Slurm host list such as "login1,gpu[008-011,020]", in order. Zero padding is
/// kept, and several brackets multiply. Throws InputError if it is malformed or over `most_hosts`.
[[nodiscard]] std::vector<std::string> expand_host_list(std::string_view list);

/// Orders runs of digits by their value, so that gpu9 comes before gpu10.
[[nodiscard]] bool natural_less(std::string_view a, std::string_view b);

}  // namespace fabricsim
