#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/errors.hpp"

namespace fabricsim {

/// Each target defines this. It may refuse the input; any other way out is a finding.
void fuzz(std::string_view input);

}  // namespace fabricsim

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    fabricsim::fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const fabricsim::InputError&) {
  } catch (const fabricsim::Refusal&) {
  }
  return 0;
}
