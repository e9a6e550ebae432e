#include "core/memory.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string_view>

#include <sys/resource.h>

namespace fabricsim {
namespace {

constexpr double no_limit = std::numeric_limits<double>::infinity();

/// The number after `label` in a file of labels and numbers; with no label, the file's first.
double number_in(const std::filesystem::path& path, std::string_view label, double otherwise) {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) {
  }
  double number = 0;
  return file >> number ? number : otherwise;
}

double address_space_room() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return no_limit;
  return static_cast<double>(limit.rlim_cur) - 1024 * number_in("/proc/self/status", "VmSize:", 0);
}

}  // namespace

double control_group_room(const std::string& root) {
  std::ifstream groups(root + "/proc/self/cgroup");
  double room = no_limit;
  // Each line is ID:CONTROLLERS:/GROUP. Version 2 lists no controllers.
  for (std::string id, controllers, own; std::getline(groups, id, ':') &&
                                         std::getline(groups, controllers, ':') &&
                                         std::getline(groups, own);) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find(",memory,") == std::string::npos) continue;
    // Schedulers such as Slurm set the limit on a group above the process's own.
    for (auto group = std::filesystem::path(own).relative_path();; group = group.parent_path()) {
      const auto folder = std::filesystem::path(root + "/sys/fs/cgroup") / controllers / group;
      const double limit =
          number_in(folder / (unified ? "memory.max" : "memory.limit_in_bytes"), "", no_limit);
      room = std::min(room,
                      limit - number_in(folder / "memory.stat", unified ? "anon" : "total_rss", 0));
      if (group.empty()) break;
    }
  }
  return room;
}

Bytes available_memory() {
  const double machine = 1024 * number_in("/proc/meminfo", "MemAvailable:", no_limit);
  return Bytes(std::max(0.0, std::min({machine, control_group_room(""), address_space_room()})));
}

std::uint64_t memory_kills() {
  return static_cast<std::uint64_t>(number_in("/proc/vmstat", "oom_kill", 0));
}

}  // namespace fabricsim
