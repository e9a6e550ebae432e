#include "core/memory.hpp"

#include <filesystem>

#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {
namespace {

TEST_CASE("a job's memory limit is seen under control groups of either version") {
  const Scratch root;
  const auto put = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root.path(name)).parent_path());
    root.write(name, text);
  };
  put("sys/fs/cgroup/memory/slurm/job_7/step_0/memory.limit_in_bytes", "9223372036854771712\n");
  put("sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "8000\n");
  put("sys/fs/cgroup/memory/slurm/job_7/memory.stat", "rss 0\ntotal_cache 4000\ntotal_rss 1000\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/job/memory.max", "5000\n");
  put("sys/fs/cgroup/job/memory.stat", "anon 2000\nfile 900\n");

  put("proc/self/cgroup", "5:cpu,cpuacct:/job\n4:memory:/slurm/job_7/step_0\n0::/\n");
  CHECK(control_group_room(root.path()) == 8000 - 1000);
  put("proc/self/cgroup", "0::/job/step\n");
  CHECK(control_group_room(root.path()) == 5000 - 2000);
  // A container sees its own group at the top, under the host's name for it.
  put("proc/self/cgroup", "4:memory:/docker/abc\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "600\n");
  CHECK(control_group_room(root.path()) == 600);
}

}  // namespace
}  // namespace fabricsim
