// Sources: core/host_list.cpp core/errors.cpp core/format.cpp core/names.cpp
// Libraries: -lfmt
#include "core/host_list.hpp"

#include <algorithm>

#include "tests/fuzz/fuzz.hpp"

void fabricsim::fuzz(std::string_view input) {
  std::vector<std::string> names = expand_host_list(input);
  names.resize(std::min<std::size_t>(names.size(), 100));
  std::ranges::sort(names, natural_less);
}
