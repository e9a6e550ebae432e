#include <fmt/core.h>

#include "tests/study/workload_runs.hpp"
#include "tests/support/program.hpp"

namespace fabricsim::workload_runs {
namespace {

/// An 8 MiB collective on 4 ranks by the schedule in `text`.
Duration own_time(const std::string& name, const std::string& text, Engine engine = Engine::fast) {
  const Scratch scratch;
  const std::string path = scratch.write(name, text);
  return time_of(one_switch + "workload: {size: 8MiB, ranks: 4, schedule: '" + path + "'}", {},
                 engine);
}

std::string edited(std::string text, const std::string& from, const std::string& to) {
  REQUIRE(text.find(from) != std::string::npos);
  return text.replace(text.find(from), from.size(), to);
}

std::string xml_step(int index, const char* type, const std::string& source,
                     const std::string& target, int after_tb = -1) {
  return fmt::format(
      R"(<step s="{}" type="{}" srcbuf="{}" srcoff="{}" dstbuf="{}" dstoff="{}" cnt="1" )"
      R"(depid="{}" deps="{}" hasdep="1"/>)"
      "\n",
      index, type, source[0], source.substr(1), target[0], target.substr(1), after_tb,
      after_tb < 0 ? -1 : 0);
}

/// `gpu` gives the thread blocks of a rank.
template <class Gpu>
std::string xml_program(const std::string& attributes, Gpu gpu) {
  std::string xml = R"(<algo name="mine" proto="Simple" ngpus="4" )" + attributes + ">\n";
  for (int rank = 0; rank < 4; ++rank) {
    xml += fmt::format("<gpu id=\"{}\" i_chunks=\"4\" o_chunks=\"4\" s_chunks=\"1\">\n{}</gpu>\n",
                       rank, gpu(rank));
  }
  return xml + "</algo>\n";
}

std::string xml_tb(int id, int send, int receive, const std::string& steps) {
  return fmt::format("<tb id=\"{}\" send=\"{}\" recv=\"{}\" chan=\"0\">\n{}</tb>\n", id, send,
                     receive, steps);
}

const std::string xml_ring =
    xml_program(R"(coll="allreduce" nchunksperloop="4" inplace="1")", [](int rank) {
      std::string steps;
      int index = 0;
      for (const char* type : {"s", "rrs", "rrs", "rrcs", "rcs", "rcs", "r"}) {
        const std::string chunk = "i" + std::to_string((rank + 8 - index) % 4);
        steps += xml_step(index++, type, chunk, chunk);
      }
      return xml_tb(0, (rank + 1) % 4, (rank + 3) % 4, steps);
    });

/// Recursive doubling out of place: a thread block per peer, and local adds.
const std::string xml_doubling =
    xml_program(R"(coll="allreduce" nchunksperloop="1" inplace="0")", [](int rank) {
      return xml_tb(0, rank ^ 1, -1, xml_step(0, "s", "i0", "o0")) +
             xml_tb(1, -1, rank ^ 1, xml_step(0, "rrc", "i0", "o0")) +
             xml_tb(2, rank ^ 2, rank ^ 2,
                    xml_step(0, "s", "o0", "s0", 1) + xml_step(1, "r", "o0", "s0") +
                        xml_step(2, "re", "s0", "o0"));
    });

const std::string yaml_ring = R"(version: 1
collective: allgather
ranks: 4
steps:
  - [{offset: 1, blocks: [0]}]
  - [{offset: 1, blocks: [-1]}]
  - - {from: 0, to: 1, blocks: [2]}
    - {from: 1, to: 2, blocks: [3]}
    - {from: 2, to: 3, blocks: [0]}
    - {from: 3, to: 0, blocks: [1], op: copy}
)";

TEST_CASE("a user's schedules take the times of the algorithms that they spell out") {
  const Engine engine = GENERATE(Engine::fast, Engine::stock);
  CHECK(own_time("ring.yaml", yaml_ring, engine) == near(3 * hop(2_MiB), 1e-6));
  CHECK(own_time("ring.xml", xml_ring, engine) == near(6 * hop(2_MiB), 1e-6));
  CHECK(own_time("doubling.xml", xml_doubling, engine) == near(2 * hop(8_MiB), 1e-6));
  CHECK(own_time("saved.txt", "\xEF\xBB\xBF<?xml version=\"1.0\"?>\r\n<!-- mine -->\r\n" + xml_ring,
                 engine) == near(6 * hop(2_MiB), 1e-6));
}

TEST_CASE("an MSCCL all-to-all lands each chunk at its sender's place in the output") {
  const auto program = [](int shift) {
    return xml_program(R"(coll="alltoall" nchunksperloop="4")", [&](int rank) {
      std::string blocks =
          xml_tb(0, -1, -1, xml_step(0, "cpy", fmt::format("i{}", rank), fmt::format("o{}", rank)));
      for (int id = 1; id < 4; ++id) {
        const int peer = rank ^ id;
        blocks += xml_tb(id, peer, peer,
                         xml_step(0, "s", fmt::format("i{}", peer), "o0") +
                             xml_step(1, "r", "i0", fmt::format("o{}", (peer + shift) % 4)));
      }
      return blocks;
    });
  };
  CHECK(own_time("a.xml", program(0)) == near(hop(6_MiB)));
  CHECK_THROWS_WITH(own_time("a.xml", program(1)), mentions("fails verification"));
}

TEST_CASE("a wrong YAML schedule is refused before it is simulated") {
  const auto [from, to, problem] = GENERATE(table<std::string, std::string, std::string>({
      {"    - {from: 2, to: 3, blocks: [0]}\n", "", "block 0 (from rank 0) on rank 3 is missing"},
      {"blocks: [-1]", "blocks: [1]", "before it has it"},
      {"op: copy", "op: multiply", "add or copy"},
      {"to: 3", "to: 4", "s.yaml:9"},
      {"to: 3", "to: 2", "sends to itself"},
      {"ranks: 4", "ranks: 4\nblocks: 6", "a multiple of the 4 ranks"},
      {"allgather\nranks: 4", "alltoall\nranks: 4096", "over 4194304 blocks"},
      {"version: 1", "version: 2", "reads version 1"},
  }));
  CHECK_THROWS_WITH(own_time("s.yaml", edited(yaml_ring, from, to)), mentions(problem));
}

TEST_CASE("a wrong MSCCL program is refused before it is simulated") {
  const auto [from, to, problem] = GENERATE(table<std::string, std::string, std::string>({
      {R"(type="rrs")", R"(type="rcs")", "is missing rank"},
      {R"(type="s")", R"(type="nop")",
       "deadlock: gpu 1, tb 0, step 6 waits forever for a message from gpu 0"},
      {R"(type="r")", R"(type="nop")", "never receives"},
      {R"(depid="-1" deps="-1")", R"(depid="0" deps="3")", "waits forever for gpu 0, tb 0, step 3"},
      {R"(cnt="1")", R"(cnt="2")", "expects 1 chunks"},
      {R"(srcoff="0")", R"(srcoff="4")", "s.xml:4: srcoff and cnt reach chunk 4"},
      {R"(type="s")", R"(type="put")", "s.xml:4: type of <step>"},
      {R"(send="1")", R"(send="-1")", "needs a peer"},
      {R"(ngpus="4")", R"(ngpus="5")", "gpu 4 is missing"},
      {R"(coll="allreduce")", R"(coll="gather")", "coll of <algo>"},
      {"</algo>", "", "not well-formed XML"},
  }));
  CHECK_THROWS_WITH(own_time("s.xml", edited(xml_ring, from, to)), mentions(problem));
}

TEST_CASE("an MSCCL file that RCCL would refuse is simulated, with one warning") {
  const auto [from, to, warning] = GENERATE(table<std::string, std::string, std::string>({
      {"mine", "whole", ""},
      {R"(minBytes="0" maxBytes="0" outofplace="0")", "",
       ":1: RCCL would refuse this file: <algo> lacks minBytes, maxBytes and outofplace"},
      {R"(hasdep="1")", "", ":4: RCCL would refuse this file: <step> lacks hasdep"},
      {"allreduce", "custom", R"(:1: RCCL would refuse this file: coll must be "allreduce")"},
  }));
  const std::string whole =
      edited(xml_ring, "ngpus", R"(nchannels="1" minBytes="0" maxBytes="0" outofplace="0" ngpus)");
  const Scratch scratch;
  const std::string xml = scratch.write("s.xml", edited(whole, from, to));
  const std::string study = one_switch + R"(
workload: {collective: allreduce, ranks: 4, schedule: s.xml}
sweep: {workload.size: [1MiB, 2MiB, 4MiB]})";
  const Finished run = run_fabricsim({GENERATE("run", "schedule"), scratch.write("s.yaml", study)});
  CHECK(run.status == 0);
  CHECK(run.err == (warning.empty() ? "" : "warning: " + xml + warning + "\n"));
}

TEST_CASE("an MSCCL send that does not wait for its data is caught") {
  CHECK_THROWS_WITH(own_time("s.xml", edited(xml_doubling, R"(depid="1")", R"(depid="-1")")),
                    mentions("before it has it"));
}

}  // namespace
}  // namespace fabricsim::workload_runs
