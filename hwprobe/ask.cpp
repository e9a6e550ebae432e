#include "hwprobe/ask.hpp"

#include <cstdlib>
#include <filesystem>
#include <variant>
#include <vector>

#include <fmt/format.h>

#include "core/child_process.hpp"
#include "core/errors.hpp"

namespace fabricsim {
namespace {

std::string ask_probe(const std::string& name, const ChildMessage& request, bool show_output) {
  const std::string program = "fabricsim-probe-" + name;
  const auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename(program);
  if (!std::filesystem::exists(path)) {
    throw MissingHardware(path.string() + " is missing",
                          "it is built only where its library's headers are installed");
  }
  ChildProgram probe({path}, {.show_output = show_output});
  probe.process().send(request);
  try {
    ChildMessage answer = probe.process().receive();
    probe.process().wait();
    return answer.take<std::string>();
  } catch (const Unfinished&) {
    if (probe.process().wait() != ChildProgram::cannot_start) throw;
    const std::string cause = probe.output();
    throw MissingHardware(cause.empty() ? program + " cannot load the library that it needs"
                                        : cause.substr(0, cause.find('\n')));
  }
}

}  // namespace

PeerResult ask_gpu_probe(const std::string& runtime, const std::vector<Transfer>& transfers,
                         const Effort& effort) {
  const std::string answer =
      ask_probe(runtime, ChildMessage::of(transfers, effort), /*show_output=*/!transfers.empty());
  return std::get<PeerResult>(read_probe_result(answer, "the GPU probe's answer"));
}

PeerResult find_gpus(const std::string& wanted) {
  std::vector<std::string> reasons;
  for (const std::string runtime : {"hip", "cuda"}) {
    if (wanted != "auto" && wanted != runtime) continue;
    try {
      return ask_gpu_probe(runtime, {}, {});
    } catch (const MissingHardware& error) {
      reasons.push_back(fmt::format("\n  {}: {}", runtime, error.what()));
    }
  }
  throw MissingHardware(fmt::format("no GPU to measure{}", fmt::join(reasons, "")));
}

NetResult ask_net_probe(const NetRequest& request) {
  // Libraries that libfabric loads would catch signals and litter the folder with backtraces.
  setenv("IPATH_NO_BACKTRACE", "1", 0);
  setenv("HFI_NO_BACKTRACE", "1", 0);
  const std::string answer =
      ask_probe("net", ChildMessage::of(to_json_text(request)), /*show_output=*/true);
  return std::get<NetResult>(read_probe_result(answer, "the network probe's answer"));
}

}  // namespace fabricsim
