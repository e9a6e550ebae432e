#include "hwprobe/probe_program.hpp"

#include <array>
#include <cstdio>
#include <optional>

#include <unistd.h>

#include "core/child_process.hpp"
#include "core/errors.hpp"

namespace fabricsim {

int serve_probe(const std::function<std::string(ChildMessage&)>& answer) {
  const ChildChannel parent(STDIN_FILENO);
  std::optional<ChildMessage> request = parent.receive();
  if (!request) {
    std::fputs("fabricsim starts this program; see fabricsim probe --help\n", stderr);
    return static_cast<int>(ExitStatus::bad_input);
  }
  return parent.serve(
      [&](const ChildChannel& channel) { channel.send(ChildMessage::of(answer(*request))); });
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace fabricsim
