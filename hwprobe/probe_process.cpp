#include "hwprobe/probe_process.hpp"

#include <array>
#include <variant>

#include <poll.h>
#include <unistd.h>

#include "core/child_process.hpp"

namespace fabricsim {

std::optional<Error> run_probe_process(const std::function<void(const ProbeReport&)>& measure,
                                       const ProbeReport& keep, const std::function<bool()>& stop) {
  ChildProcess child("the probe's process", [&](const ChildChannel& parent) {
    dup2(STDERR_FILENO, STDOUT_FILENO);  // What a library prints must not mix with the results
    measure([&](const ProbeResult& result) {
      parent.send(ChildMessage::of(
          std::visit([](const auto& kind) { return to_json_text(kind); }, result)));
    });
    parent.send(ChildMessage::of(std::string()));
  });
  bool reported = false;
  try {
    for (;;) {
      if (reported && stop()) throw Unfinished("it was interrupted");
      constexpr int patience_ms = 100;
      pollfd answer{child.socket(), POLLIN, 0};
      if (poll(&answer, 1, patience_ms) <= 0) continue;
      const auto report = child.receive().take<std::string>();
      if (report.empty()) return std::nullopt;
      keep(read_probe_result(report, "the probe's report"));
      reported = true;
    }
  } catch (const std::exception&) {
    if (!reported) throw;
    return current_error();
  }
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace fabricsim
