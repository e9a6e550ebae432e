#pragma once

#include <string>
#include <vector>

#include "core/files.hpp"
#include "hwprobe/topology/readers.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {

using Words = std::vector<std::string>;
using Indices = std::vector<int>;

/// Made-up nodes. hwloc.xml has two sockets of four two-thread cores. GPUs 0 and 1 have a switch
/// and two EFAs each; GPUs 2 and 3 share a switch and two EFAs, and GPU 3's link is slow.
inline std::string capture_path(const std::string& name) {
  return source_path("tests/hwprobe/captures/" + name);
}

inline std::string capture(const std::string& name) { return read_file(capture_path(name), 1_MiB); }

inline NodeTopology node_from(const std::string& text) { return read_topology(text, "capture"); }

inline NodeTopology faulty_node(const std::string& name) {
  return node_from(read_file(source_path("tests/faults/" + name), 1_MiB));
}

/// nvidia-smi's table for GPUs alone. `code` gives the cell of two different ones.
template <class Code>
std::string gpu_table(int gpus, Code code) {
  std::string text;
  for (int gpu = 0; gpu < gpus; ++gpu) text += " GPU" + std::to_string(gpu);
  for (int src = 0; src < gpus; ++src) {
    text += "\nGPU" + std::to_string(src);
    for (int dst = 0; dst < gpus; ++dst)
      text += " " + (src == dst ? "X" : std::string(code(src, dst)));
  }
  return text;
}

inline std::string nvlink_table(int gpus, const std::string& code) {
  return gpu_table(gpus, [&](int, int) { return code; });
}

/// Replaces every `from`, of which there must be one.
inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  REQUIRE_THAT(text, mentions(from));
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// The folder of a stand-in library: rocm5 to rocm7, cuda12 or fabric.
inline std::string fake_folder(const std::string& name) { return FAKES_FOLDER "/" + name; }

/// `fabricsim-probe ...` with the machine's own GPUs hidden, and `settings` in its environment.
inline Words probe_command(const Words& settings, const Words& arguments) {
  // The drivers' libraries keep memory until exit.
  Words command{"env", "CUDA_VISIBLE_DEVICES=", "HIP_VISIBLE_DEVICES=-1",
                "LSAN_OPTIONS=detect_leaks=0"};
  command.insert(command.end(), settings.begin(), settings.end());
  command.push_back(built_program("fabricsim-probe"));
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

inline Finished run_probe(const Words& settings, const Words& arguments) {
  return run_program(probe_command(settings, arguments));
}

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace fabricsim
