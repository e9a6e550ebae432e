#ifdef HAS_FAKE_GPU

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "hwprobe/peer/plan.hpp"
#include "hwprobe/shared_library.hpp"
#include "tests/hwprobe/support.hpp"

namespace fabricsim {
namespace {

/// See fake_gpu/hip.cpp for `machine`.
Finished run_peer(const std::string& machine, const Words& arguments,
                  const std::string& library = "rocm6") {
  return run_probe({"LD_LIBRARY_PATH=" + fake_folder(library), "FAKE_GPU=" + machine,
                    "PATH=", "HWLOC_XMLFILE=" + capture_path("hwloc.xml")},
                   Words{"peer", "--budget", "1ms"} + arguments);
}

struct PeerRun {
  int status;
  PeerResult result;

  explicit PeerRun(const std::string& machine, const Words& arguments = {"--sizes", "4KiB,2MiB"},
                   const std::string& library = "rocm6") {
    const Finished run = run_peer(machine, arguments + Words{"--format", "json"}, library);
    CAPTURE(run.err);
    status = run.status;
    result = std::get<PeerResult>(read_probe_result(run.out, "output"));
  }

  [[nodiscard]] const MeasuredTransfer& operator[](const std::string& route) const {
    const auto found = std::ranges::find(result.transfers, route, [](const MeasuredTransfer& each) {
      return route_text(each.transfer);
    });
    REQUIRE(found != result.transfers.end());
    return *found;
  }

  [[nodiscard]] std::string findings() const { return to_json_text(result); }
};

TEST_CASE("probe peer recovers a known rate for every kind of transfer, under each soname") {
  const auto [library, file, runtime] =
      GENERATE(table<std::string, std::string, std::string>({{"rocm5", "libamdhip64.so.5", "hip"},
                                                             {"rocm6", "libamdhip64.so.6", "hip"},
                                                             {"rocm7", "libamdhip64.so.7", "hip"},
                                                             {"cuda12", "libcuda.so.1", "cuda"}}));
  const PeerRun run("gpus=4", {"--sizes", "4KiB,2MiB"}, library);
  CHECK(run.status == 0);
  CHECK(run.result.runtime == runtime);
  CHECK(run.result.library == fake_folder(library) + "/" + file);
  CHECK(run.result.transfers.size() == 4 * 3 + 4 * 3 / 2 + 4 + 4 + 4);
  for (const MeasuredTransfer& measured : run.result.transfers) {
    const bool between_gpus = !measured.transfer.peers.empty();
    CHECK(measured.verified);
    CHECK(measured.held);
    CHECK(measured.peer_access == between_gpus);
    REQUIRE(measured.samples.size() == 2);
    for (const auto& [size, time] : measured.samples) {
      CHECK(time.median == near(2_us + size / (between_gpus ? 100_GBps : 25_GBps), 1e-6));
      CHECK(time.repeats == 5);
      CHECK(time.median * time.iterations * time.repeats == near(1_ms, 0.2));
    }
  }
  const MeasuredTransfer& both = run["0 <-> 1"];
  CHECK(total_rate(both.transfer, both.samples[1]) ==
        near(4_MiB / (2_us + 2_MiB / 100_GBps), 1e-6));
  CHECK(run.result.scale_up == "mesh");
  CHECK_THAT(run.findings(), mentions("a uniformly slow machine passes"));
}

TEST_CASE("a fan-out no faster than one copy is a switch") {
  CHECK(PeerRun("gpus=3 switch").result.scale_up == "switch");
}

TEST_CASE("a slow pair is flagged, in its own direction only") {
  const PeerRun run("gpus=3 slow=2>1");
  CHECK(run.status == 1);
  REQUIRE(run.result.flags.size() == 2);
  CHECK_THAT(run.result.flags[0], mentions("2 -> 1 is slow"));
  CHECK_THAT(run.result.flags[1], mentions("1 <-> 2 is slow"));
}

TEST_CASE("a class of two is not compared, and the result says so") {
  const Finished run = run_peer("gpus=2 slow=0>1", {"--sizes", "2MiB"});
  CHECK(run.status == 0);
  CHECK_THAT(run.out, mentions("fewer than three members: direct one-way (2)"));
}

TEST_CASE("a direct class no faster than the rest is flagged") {
  const PeerRun run("gpus=3 pcie=0>2");
  CHECK(run.status == 1);
  CHECK(run["0 -> 1"].link == LinkClass::direct);
  CHECK(run["0 -> 2"].link == LinkClass::socket);
  CHECK_THAT(run.result.flags.at(0), mentions("Direct pairs are no faster"));
  CHECK(PeerRun("gpus=3 pcie=0>2 slow=0>2 slow=2>0", {"--sizes", "2MiB"})
            .findings()
            .find("no faster") == std::string::npos);
}

TEST_CASE("wrong data fails the run, and its transfer gets no figure") {
  const auto [fault, byte] =
      GENERATE(table<std::string, std::string>({{"corrupt", "4095"}, {"lost", "0"}}));
  const PeerRun run("gpus=2 " + fault + "=1>0");
  CHECK(run.status == 1);
  CHECK(run["1 -> 0"].samples.empty());
  CHECK_THAT(run["1 -> 0"].error, mentions("corrupt data at byte " + byte));
  CHECK_FALSE(run["0 <-> 1"].verified);
  CHECK(run["0 -> 1"].verified);
}

TEST_CASE("a pair with no peer access is measured and marked") {
  const PeerRun run("gpus=2 nopeer=0>1");
  CHECK_FALSE(run["0 -> 1"].peer_access);
  CHECK_FALSE(run["0 <-> 1"].peer_access);
  CHECK(run["1 -> 0"].peer_access);
  CHECK(run["0 -> 1"].samples.at(1).time.median == near(2_us + 2_MiB / 10_GBps, 1e-6));
  CHECK_THAT(run.findings(), mentions("went through the host: 0 -> 1."));
}

TEST_CASE("a failed allocation costs only the transfers that need it") {
  const PeerRun run("gpus=3 full=2");
  CHECK(run.status == 3);
  CHECK_THAT(run["0 -> 2"].error, mentions("cannot allocate 2 MiB on GPU 2"));
  CHECK(run["1 -> 0"].verified);
}

TEST_CASE("a plan can be saved, edited and replayed") {
  const Scratch scratch;
  const std::string saved = scratch.path("plan.json"), out = scratch.path("peer.json");
  const PeerRun first("", {"--gpus", "1,3", "--sizes", "4096", "--save-plan", saved, "--out", out});
  CHECK(read_file(out, 1_MiB) == first.findings());
  CHECK(PeerRun("", {"--plan", saved}).findings() == first.findings());
  const std::string edited =
      scratch.write("edited", replaced(read_file(saved, 1_MiB), "4096", "100"));
  CHECK(PeerRun("", {"--plan", edited})["3 -> 1"].samples.at(0).size == 100_B);
  CHECK_THAT(run_peer("gpus=2", {"--plan", saved}).err, mentions("there is no GPU 3"));
}

TEST_CASE("a bad request to probe peer is refused before anything runs") {
  const auto [arguments, cause] = GENERATE(table<Words, std::string>({
      {{"--sizes", "2GiB"}, "1 GiB free"},
      {{"--gpus", "0,9"}, "no GPU 9"},
      {{"--repeats", "4"}, "--repeats"},
      {{"--plan", "p", "--sizes", "1"}, "leave out"},
      {{"--out", "/no/such/folder/x.json"}, "cannot write"},
  }));
  const Finished run = run_peer("", arguments);
  CHECK(run.status == 2);
  CHECK(run.out.empty());
  CHECK_THAT(run.err, mentions(cause));
}

TEST_CASE("with no GPU, probe peer exits 4 and prints no figure") {
  for (const Finished& run : {run_peer("gpus=0", {}), run_probe({}, {"peer"})}) {
    CHECK(run.status == 4);
    CHECK(run.out.empty());
    CHECK_THAT(run.err, mentions("no GPU to measure") && mentions("hip: ") && mentions("cuda: "));
  }
}

TEST_CASE("a runtime that blocks the host on a held stream gives its cost of issuing, and a note") {
  const PeerRun run("gpus=1 shallow", {"--sizes", "4KiB"});
  CHECK(run.status == 0);
  CHECK_FALSE(run["host -> 0"].held);
  CHECK(run["host -> 0"].samples.at(0).time.median == near(5_us, 0.1));
  CHECK_THAT(run.findings(), mentions("cost of issuing it: host -> 0, 0 -> host."));
}

TEST_CASE("a crash or a signal late in probe peer loses no finished transfer") {
  const auto [fault, status] =
      GENERATE(table<std::string, int>({{"crash", 3}, {"signal", 128 + SIGTERM}}));
  const Scratch scratch;
  const Finished run =
      run_peer("gpus=3 " + fault + "=2>1", {"--sizes", "4KiB", "--out", scratch.path("out")});
  CHECK(run.status == status);
  CHECK_THAT(run.out, mentions("INCOMPLETE"));
  const auto kept =
      std::get<PeerResult>(read_probe_result(read_file(scratch.path("out"), 1_MiB), "out"));
  CHECK(kept.transfers.size() == 3 * 2 - 1);
  CHECK(kept.error);
}

TEST_CASE("the runtime that the user chose beats a newer one, and a failure says where it looked") {
  const Scratch root;
  std::filesystem::create_directory_symlink(fake_folder("rocm7"), root.path("lib"));
  const auto run = [&](const std::string& folder, const std::string& runtime = "hip") {
    return run_probe({"LD_LIBRARY_PATH=" + folder, "ROCM_PATH=" + root.path(), "FAKE_GPU=gpus=1"},
                     {"peer", "--runtime", runtime, "--sizes", "1", "--budget", "1ms"});
  };
  CHECK_THAT(run(fake_folder("rocm6")).out, mentions("loaded: " + fake_folder("rocm6")));
  CHECK_THAT(run("").out, mentions("/lib/libamdhip64.so.7"));
  const std::string broken = root.write("libamdhip64.so.6", "not a library");
  CHECK_THAT(run(root.path()).err, mentions("cannot load " + broken));
  std::filesystem::create_symlink(fake_folder("rocm6") + "/libamdhip64.so.6",
                                  root.path("libcuda.so.1"));
  CHECK_THAT(run(root.path(), "cuda").err, mentions("libcuda.so.1 lacks the function cu"));
  CHECK_THROWS_WITH(SharedLibrary({"libnone.so.2", "libnone.so.1"}, {"/opt/none"}),
                    mentions("no libnone.so.2 or libnone.so.1 in ") &&
                        mentions("/opt/none, the system's folders"));
}

TEST_CASE("fabricsim probe gives what fabricsim-probe does, with no other program beside it") {
  const Scratch folder;
  std::filesystem::copy_file(built_program("fabricsim"), folder.path("fabricsim"));
  const Words settings{"LD_LIBRARY_PATH=" + fake_folder("rocm7"), "FAKE_GPU=gpus=2"};
  const Words arguments{"peer", "--sizes", "4KiB", "--budget", "1ms"};
  const Finished run =
      run_program(Words{"env"} + settings + Words{folder.path("fabricsim"), "probe"} + arguments);
  CHECK(run.status == 0);
  CHECK(run.out == run_probe(settings, arguments).out);
}

}  // namespace
}  // namespace fabricsim

#endif
