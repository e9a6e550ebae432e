#pragma once

// What the probes' own programs share.

#include <functional>
#include <string>

#include "core/child_message.hpp"

namespace fabricsim {

/// The main function of one: turns the request of hwprobe/ask.hpp into an answer.
[[nodiscard]] int serve_probe(const std::function<std::string(ChildMessage&)>& answer);

[[nodiscard]] std::string host_name();

}  // namespace fabricsim
